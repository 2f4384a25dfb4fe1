{ for (i = 1; i <= NF; i++) if (!seen[tolower($i)]++) different++ }
END { print different " different words" }
