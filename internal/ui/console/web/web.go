// Package web holds the files that a browser is sent: the console's pages, and the styles and scripts that the set-up's
// pages share with them.
package web

import "embed"

// Files are all of them.
//
//go:embed *.html *.css *.js *.svg openapi.json
var Files embed.FS
