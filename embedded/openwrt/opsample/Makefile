# SPDX-License-Identifier: GPL-2.0-or-later
include $(TOPDIR)/rules.mk

PKG_NAME:=opsample
PKG_VERSION:=0.1.0
PKG_RELEASE:=1
PKG_LICENSE:=GPL-2.0-or-later
PKG_LICENSE_FILES:=COPYING

PKG_FIXUP:=autoreconf
PKG_INSTALL:=1
PKG_BUILD_PARALLEL:=1

include $(INCLUDE_DIR)/package.mk

define Package/opsample
  SECTION:=devel
  CATEGORY:=Development
  TITLE:=System-wide sampling profiler
  DEPENDS:=@KERNEL_PERF_EVENTS +libatomic +libdw +libelf +libpopt +libzstd
endef

define Package/opsample/description
  A sampling profiler that is cheap enough to leave on. This has the commands that
  record and archive, and an opreport that works from saved names.
endef

define Package/opsample/conffiles
/etc/oprofile/daemonrc
endef

CONFIGURE_ARGS += --enable-collector-only --enable-device-report --disable-shared \
	--with-dw --without-lzma --without-pfm

# The package builds the source tree that holds this feed.
define Build/Prepare
	$(TAR) -C $(realpath $(CURDIR))/../../.. --exclude=./build --exclude=./.git -cf - . | \
		$(TAR) -C $(PKG_BUILD_DIR) -xf -
endef

define Package/opsample/install
	$(INSTALL_DIR) $(1)/usr/bin $(1)/etc/init.d $(1)/etc/oprofile
	$(CP) $(PKG_INSTALL_DIR)/usr/bin/* $(1)/usr/bin/
	$(INSTALL_BIN) ./files/oprofiled.init $(1)/etc/init.d/oprofiled
	$(INSTALL_DATA) $(PKG_BUILD_DIR)/embedded/daemonrc $(1)/etc/oprofile/daemonrc
endef

$(eval $(call BuildPackage,opsample))
