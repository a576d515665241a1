_target_: weekend.cut
needs_time: true
description: the interactions into working days for training, and weekends for validation and test
share: 0.3
