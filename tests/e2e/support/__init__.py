# SPDX-License-Identifier: GPL-2.0-or-later
"""What the end-to-end tests share. conftest.py turns it into fixtures."""

import pytest

pytest.register_assert_rewrite("support.daemon", "support.report", "support.terminal",
                               "support.user")
