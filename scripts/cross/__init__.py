# SPDX-License-Identifier: GPL-2.0-or-later
"""Building the device's commands for another architecture, against Debian's packages."""
