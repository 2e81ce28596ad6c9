"""The accuracies that Cao et al. (2022) report, in percent, as (dev, test)."""

TABLE_V = {  # the paper's own implementations
    "td": (71.00, 71.04),
    "butd": (70.52, 70.97),
    "eve-image": (71.52, 71.43),
    "eve-roi": (70.43, 70.43),
    "rlstm-grid": (70.92, 71.25),
    "rlstm-roi": (71.24, 71.26),
    "iin-grid": (71.02, 71.34),
    "iin-roi": (71.33, 71.30),
    "alignve-grid": (72.31, 72.45),
    "alignve-roi": (72.02, 72.20),
}
TABLE_VI = {"butd": 69.26, "alignve-grid": 72.67}  # test, on SNLI-VE-2.0
TABLE_VII = {
    "rlstm-grid-mlp-gru": (69.65, 69.34),
    "rlstm-roi-mlp-gru": (69.73, 70.07),
    "iin-grid-mlp-gru": (69.99, 70.30),
    "iin-roi-mlp-gru": (69.55, 70.11),
    "alignve-grid-mlp-gru": (71.25, 70.63),
    "alignve-roi-mlp-gru": (70.73, 71.01),
}
TABLE_VIII = {"alignve-grid-coattention": (66.30, 66.01), "alignve-roi-coattention": (66.64, 66.78)}
TABLE_IX = {
    "resnet18": (70.27, 70.25),
    "resnet34": (70.49, 70.48),
    "resnet50": (70.46, 70.79),
    "resnet101": (72.31, 72.45),
    "resnet152": (71.02, 71.30),
}
