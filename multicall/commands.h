// SPDX-License-Identifier: GPL-2.0-or-later
/* In the multi-call program, local.mk renames each command's main() after its folder. */
#pragma once

int daemon_main(int argc, char **argv);
int ocount_main(int argc, char **argv);
int oparchive_main(int argc, char **argv);
int opcheck_main(int argc, char **argv);
int opcontrol_main(int argc, char **argv);
int operf_main(int argc, char **argv);
int ophelp_main(int argc, char **argv);
int opreport_main(int argc, char **argv);
