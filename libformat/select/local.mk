# SPDX-License-Identifier: GPL-2.0-or-later
libformat_a_SOURCES += libformat/select/candidates.c libformat/select/candidates.h
libformat_a_SOURCES += libformat/select/conversion.c libformat/select/conversion.h
libformat_a_SOURCES += libformat/select/conversion_choice.c libformat/select/conversion_choice.h
libformat_a_SOURCES += libformat/select/expansion.c libformat/select/expansion.h
libformat_a_SOURCES += libformat/select/expiry.c libformat/select/expiry.h
libformat_a_SOURCES += libformat/select/extent.c
libformat_a_SOURCES += libformat/select/select.c libformat/select/select.h
libformat_a_SOURCES += libformat/select/units.c libformat/select/units.h
libformat_a_SOURCES += libformat/select/window_plan.c libformat/select/window_plan.h
