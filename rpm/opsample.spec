# SPDX-License-Identifier: GPL-2.0-or-later
# Build with: rpmbuild -tb opsample-VERSION.tar.gz

# RHEL has cmocka only in its CodeReady Builder repository.
%bcond_without check
# Zydis decodes instructions for time by data. RHEL itself has no package of it.
%bcond_without zydis

%global collector_commands ocount,op-check-perfevents,oparchive,opcontrol,operf,ophelp,oprofiled
%global analysis_commands opannotate,opexport,opgprof,opimport,opreport,optop
%global completiondir %{_datadir}/bash-completion/completions
%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}

Name:           opsample
Version:        0.1.0
Release:        1%{?dist}
Summary:        System-wide sampling profiler
License:        GPL-2.0-or-later AND MIT
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  binutils-devel
BuildRequires:  elfutils-debuginfod-client-devel
BuildRequires:  elfutils-devel
BuildRequires:  elfutils-libelf-devel
BuildRequires:  gcc
BuildRequires:  libcurl-devel
BuildRequires:  libpfm-devel
BuildRequires:  libzstd-devel
BuildRequires:  make
BuildRequires:  ncurses-devel
BuildRequires:  popt-devel
BuildRequires:  systemd-rpm-macros
BuildRequires:  xz-devel
BuildRequires:  zlib-devel
%ifarch x86_64
BuildRequires:  clang
BuildRequires:  libbpf-devel
%if %{with zydis}
BuildRequires:  zydis-devel
%endif
%endif
%if %{with check}
BuildRequires:  gcc-c++
BuildRequires:  libcmocka-devel
BuildRequires:  xz
%endif

%global common_description %{expand:
opsample is a sampling profiler that is cheap enough to leave on. It keeps
OProfile's commands, and needs no PMU, vmlinux, driver or frame pointers.}

%description %{common_description}

%package collector
Summary:        System-wide sampling profiler - recording commands
# These libraries are loaded when they are first needed, so rpmbuild cannot see them.
Recommends:     libpfm
%ifarch x86_64
Recommends:     libbpf
%endif
Suggests:       %{name}-analysis
Conflicts:      oprofile
Conflicts:      oprofile-jit

%description collector %{common_description}

This package has what a profiled machine needs: the recording commands, a
systemd unit that is not enabled, and libopagent and the headers for programs
that name their generated code or mark regions.

%package analysis
Summary:        System-wide sampling profiler - analysis commands
# opannotate, opexport and optop hold copies of libbfd and libopcodes.
License:        GPL-2.0-or-later AND GPL-3.0-or-later
Recommends:     %{name}-collector
Recommends:     elfutils-debuginfod-client
Recommends:     libcurl
Conflicts:      oprofile

%description analysis %{common_description}

This package has the manual, and the commands that read profiles from this
machine or any other. It also has optop, which shows what is busy now.

%prep
%setup -q

%build
# The shared libbfd changes its name with each release of binutils.
%configure --with-disassembler=static --docdir=%{_docdir}/%{name}-analysis \
    %{!?with_zydis:--without-zydis}
%make_build

%install
%make_install systemdunitdir=%{_unitdir}

%if %{with check}
%check
%make_build check
%endif

%post collector
%{?systemd_post:%systemd_post oprofiled.service}

%preun collector
%{?systemd_preun:%systemd_preun oprofiled.service}

%postun collector
%{?systemd_postun_with_restart:%systemd_postun_with_restart oprofiled.service}

%files collector
%license COPYING LICENSES/*
%{_bindir}/{%{collector_commands}}
%{_mandir}/man1/{%{collector_commands}}.1*
%{completiondir}/{%{collector_commands}}
%{_unitdir}/oprofiled.service
%{_libdir}/libopagent.so*
%{_includedir}/*

%files analysis
%license COPYING
%{_docdir}/%{name}-analysis
%{_bindir}/{%{analysis_commands}}
%{_mandir}/man1/{%{analysis_commands}}.1*
%{completiondir}/{%{analysis_commands}}
