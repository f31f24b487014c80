def headline(results):
    fewest = results.summary.loc[results.summary["mean"].idxmin()]
    return f"{fewest['model']} has the fewest gates: {fewest['mean']:.0f}."


def methods(results, records):
    return ["Gates were counted in each traced circuit."]


HEADLINE, METHODS = headline, methods
