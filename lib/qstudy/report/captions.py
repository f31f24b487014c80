"""Each figure's caption, by the kind of study whose `figures.py` draws it."""

_CAPTIONS = {
    "classify": {
        "accuracy": "Test accuracy: the mean with its 95 % interval, and a small dot for each "
        "seed. Controls are grey.",
        "learning_curves": "Learning curves, a line for each seed. A line ends where its run "
        "stopped.",
        "confusion": "Test rows by true and predicted class, as a percentage of each true class, "
        "over all seeds. In a sweep, each model is at its setting of best validation accuracy.",
    },
    "metrics": {
        "metrics": "Each metric against width, by circuit and depth, with 95 % intervals over "
        "seeds. Local and global are the mutual information of neighbours and of wires further "
        "apart.",
        "effect_sizes": "Cohen's d over seeds. A star marks a Holm-corrected Welch p below 0.05, "
        "and n/a a metric that does not vary by seed. More draws make d larger; see the intervals "
        "too.",
        "information_by_distance": "Mean mutual information of two wires against their distance, "
        "with 95 % intervals over seeds.",
        "information_matrices": "Mean mutual information of each pair of wires, at the greatest "
        "depth.",
        "fidelities": "Fidelities of independent pairs of states, from all seeds, against Haar-"
        "random states. The closer to Haar, the more expressible. Larger fidelities are off the "
        "axis.",
    },
    "trainability": {
        "variance": "Gradient variance of each circuit, with 95 % bootstrap intervals, at the "
        "size nearest to 8 qubits and 1 layer.",
        "variance_scans": "Variance of the gradient of the summed outputs, against each size "
        "that is scanned, with 95 % bootstrap intervals.",
        "loss_variance_scans": "The same for the cross-entropy on real features.",
    },
    "hardware": {
        "device_accuracy": "Accuracy on the sampled rows, with exact 95 % intervals, and the "
        "difference. Depth is after transpiling.",
        "measured_outputs": "Every measured output against its exact value, with the fitted line "
        "and, dotted, equality.",
    },
    "manifold": {
        "embeddings": "Each cloud (past three columns, its principal components) and its "
        "embeddings.",
        "distance_errors": "Mean error of the distances from 200 random points, over seeds.",
        "paths": "Geodesic paths between the chosen rows.",
        "scan": "The scan of epsilon and h on the first cloud. The cross marks the pair that was "
        "used.",
    },
    "overview": {
        "accuracy_bars": "Mean test accuracy in each study, with the standard deviation over "
        "seeds.",
        "first_learning_curves": "Learning curves with the first seed of the first study.",
        "variance_and_accuracy": "Mean test accuracy in the first study, with the sample standard "
        "deviation over seeds, against the gradient variance of the summed outputs.",
    },
}
CAPTIONS = {name: text for own in _CAPTIONS.values() for name, text in own.items()}


def drawn_by(figure: str) -> str:
    """Any other name is that of a metric."""
    return next((kind for kind, own in _CAPTIONS.items() if figure in own), "metrics")
