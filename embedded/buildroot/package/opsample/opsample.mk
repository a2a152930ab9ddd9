# SPDX-License-Identifier: GPL-2.0-or-later
OPSAMPLE_VERSION = 0.1.0
OPSAMPLE_SITE = $(BR2_EXTERNAL_OPSAMPLE_PATH)/../..
OPSAMPLE_SITE_METHOD = local
OPSAMPLE_OVERRIDE_SRCDIR_RSYNC_EXCLUSIONS = --exclude /build
OPSAMPLE_LICENSE = GPL-2.0+, MIT (libopagent)
OPSAMPLE_LICENSE_FILES = COPYING LICENSES/MIT.txt
OPSAMPLE_AUTORECONF = YES
OPSAMPLE_INSTALL_STAGING = YES
OPSAMPLE_DEPENDENCIES = elfutils popt zstd
OPSAMPLE_CONF_OPTS = --enable-collector-only --enable-device-report --with-dw

ifeq ($(BR2_PACKAGE_XZ),y)
OPSAMPLE_DEPENDENCIES += xz
OPSAMPLE_CONF_OPTS += --with-lzma
else
OPSAMPLE_CONF_OPTS += --without-lzma
endif

ifeq ($(BR2_PACKAGE_LIBPFM4),y)
OPSAMPLE_DEPENDENCIES += libpfm4
OPSAMPLE_CONF_OPTS += --with-pfm
else
OPSAMPLE_CONF_OPTS += --without-pfm
endif

define OPSAMPLE_LINUX_CONFIG_FIXUPS
	$(call KCONFIG_ENABLE_OPT,CONFIG_PERF_EVENTS)
endef

# Under systemd, make install has already installed the unit, which has its own session directory.
define OPSAMPLE_INSTALL_INIT_SYSV
	$(INSTALL) -D -m 0755 $(@D)/embedded/oprofiled.init $(TARGET_DIR)/etc/init.d/S90oprofiled
	$(INSTALL) -D -m 0644 $(@D)/embedded/daemonrc $(TARGET_DIR)/etc/oprofile/daemonrc
endef

$(eval $(autotools-package))
