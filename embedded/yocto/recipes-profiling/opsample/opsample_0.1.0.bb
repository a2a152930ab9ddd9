SUMMARY = "System-wide sampling profiler that is cheap enough to leave on"
SECTION = "devel"
LICENSE = "GPL-2.0-or-later & MIT"
LIC_FILES_CHKSUM = "file://COPYING;md5=b234ee4d69f5fce4486a80fdaf4a4263"

DEPENDS = "elfutils popt zstd"

inherit autotools externalsrc systemd update-rc.d

EXTERNALSRC = "${@os.path.realpath(d.getVar('OPSAMPLE_SOURCE'))}"
# Keeps externalsrc from putting links to its work directory in the source tree.
EXTERNALSRC_SYMLINKS = ""

EXTRA_OECONF = "--enable-collector-only --enable-device-report --with-dw"

PACKAGECONFIG ??= ""
PACKAGECONFIG[lzma] = "--with-lzma,--without-lzma,xz"
# libpfm is loaded when it is needed, so the packager cannot see the dependency. It is in meta-oe.
PACKAGECONFIG[pfm] = "--with-pfm,--without-pfm,libpfm4,libpfm4"

EXTRA_OEMAKE = "systemdunitdir=${systemd_system_unitdir}"

do_install:append() {
	install -D -m 0644 ${S}/embedded/daemonrc ${D}${sysconfdir}/oprofile/daemonrc
	install -D -m 0755 ${S}/embedded/oprofiled.init ${D}${sysconfdir}/init.d/oprofiled
	# The unit has its own session directory, where opcontrol must look too.
	if ${@bb.utils.contains('DISTRO_FEATURES', 'systemd', 'true', 'false', d)}; then
		sed -i 's/^SESSION_DIR=/#&/' ${D}${sysconfdir}/oprofile/daemonrc
	fi
	rm -r ${D}${datadir}/bash-completion
	rmdir --ignore-fail-on-non-empty ${D}${datadir}
}

INITSCRIPT_NAME = "oprofiled"
INITSCRIPT_PARAMS = "defaults 90 10"
SYSTEMD_SERVICE:${PN} = "oprofiled.service"

CONFFILES:${PN} = "${sysconfdir}/oprofile/daemonrc"
RCONFLICTS:${PN} = "oprofile"
