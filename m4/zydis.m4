# SPDX-License-Identifier: GPL-2.0-or-later

# OP_FIND_ZYDIS
# Adds --without-zydis, the automake conditional HAVE_ZYDIS, and ZYDIS_LIBS, which only operf links.
# Time by data is for x86-64, and a collector-only build leaves it out to stay small.
AC_DEFUN([OP_FIND_ZYDIS], [
	AC_ARG_WITH([zydis], [AS_HELP_STRING([--without-zydis], [leave out time by data])])
	AS_IF([test "$with_zydis" != no && test "$enable_collector_only" != yes], [
		AC_CHECK_DECL([__x86_64__], [AC_CHECK_DECL([__LP64__], [
			dnl This function is new in Zydis 4.
			OP_FIND_LIBRARY([ZYDIS], [Zydis/Zydis.h], [Zydis], [ZydisDecoderDecodeFull])
			AS_IF([test -z "$ZYDIS_LIBS"],
				[AC_MSG_WARN([building without time by data: install libzydis-dev])])
		])])
	])
	AS_IF([test "$with_zydis" = yes && test -z "$ZYDIS_LIBS"],
		[AC_MSG_ERROR([time by data needs a full build for x86-64, and libzydis-dev])])
	AM_CONDITIONAL([HAVE_ZYDIS], [test -n "$ZYDIS_LIBS"])
])
