"""Say at set-up, and not at the first run, if this build of torch cannot use the machine's GPU."""

import torch

from dqg.devices import working_device
from dqg.errors import DqgError

if torch.cuda.device_count():
    try:
        working_device("cuda")
    except DqgError as error:
        print(f"Warning: {error}")
