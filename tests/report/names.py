"""Names that HTML, LaTeX, matplotlib, rich or a terminal would take for their own syntax."""

ODD_NAMES = [
    "</script><img src=x onerror=f()>",
    r"50% R&D_#1 {$\input x}$ ~^",
    "[/bold]*[red]:smile:",
    '=1+1 \x1b[2J"a"--`b\'',
    "Zoë 模型 λ",
]
