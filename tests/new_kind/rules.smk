rule count_gates:
    input:
        unpack(steps.inputs("count_gates")),
    output:
        record=f"{RUN}/gates.json",
    log:
        "results/_logs/count_gates/{study}/{key}.log",
    run:
        steps.run("count_gates", locals())
