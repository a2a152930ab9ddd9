# SPDX-License-Identifier: GPL-2.0-or-later
# Rewrite a page of docs/commands in the Markdown that makes a conventional man page: no title,
# capital headings, lists in place of tables too wide for a terminal, and names in place of links.

function refer(list, name) {
	if (!(name in referred))
		references[list] = references[list] (references[list] ? ", " : "") name
	referred[name] = 1
}

function unlink(line,    done, link, text, target) {
	while (match(line, /\[[^][]+\]\([^ ()]+\)/)) {
		link = substr(line, RSTART, RLENGTH)
		done = done substr(line, 1, RSTART - 1)
		line = substr(line, RSTART + RLENGTH)
		text = substr(link, 2, index(link, "](") - 2)
		target = substr(link, length(text) + 4)
		sub(/(#.*)?\)$/, "", target)
		if (sub(/^\.\.\//, "", target)) {
			refer("guides", "*" target "*")
			text = text " (*" target "*)"
		} else if (sub(/\.md$/, "", target)) {
			refer("commands", "**" target "**(1)")
			text = text == target ? "**" target "**(1)" : text " (see **" target "**(1))"
		} else if (target != "") {
			text = text " (" target ")"
		}
		done = done text
	}
	return done line
}

function split_row(line, cells,    count, i) {
	gsub(/\\\|/, SUBSEP, line)
	gsub(/^\| *| *\|$/, "", line)
	count = split(line, cells, / *\| */)
	for (i = 1; i <= count; i++)
		gsub(SUBSEP, "|", cells[i])
	return count
}

# The first cell is the term. The others need their headings, unless they just explain it.
function print_row(line,    cells, count, i, meaning, rest) {
	count = split_row(line, cells)
	for (i = 2; i <= count; i++) {
		if (cells[i] == "")
			continue
		sub(/\.?$/, ".", cells[i])
		if (count == 2 || headings[i] == "Meaning")
			meaning = " " cells[i]
		else
			rest = rest " " headings[i] ": " cells[i]
	}
	printf "%s\n:%s%s\n\n", cells[1], meaning, rest
}

/^```/ { fenced = !fenced }
fenced || /^(```|    )/ { print; next }
/^# / { next }
/^## / { print toupper(substr($0, 2)); next }
/^###/ { print substr($0, 2); next }
/^\|[-|: ]+$/ { next }
/^\|/ && !in_table { in_table = split_row($0, headings); next }
/^\|/ { print_row(unlink($0)); next }
{ in_table = 0; print unlink($0) }

END {
	if (references["commands"] references["guides"] != "")
		print "\n# SEE ALSO\n\n" references["commands"]
	if (references["guides"] != "")
		print "\nIn opsample's documentation: " references["guides"] "."
}
