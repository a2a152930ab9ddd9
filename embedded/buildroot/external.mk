# SPDX-License-Identifier: GPL-2.0-or-later
include $(BR2_EXTERNAL_OPSAMPLE_PATH)/package/opsample/opsample.mk
