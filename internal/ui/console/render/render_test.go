package render

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// sketch writes an element as tag{content}.
func sketch(nodes []Node) (all string) {
	for _, node := range nodes {
		content := node.Text + sketch(node.Children)
		if node.Tag != "" {
			content = fmt.Sprintf("%s%s{%s}", node.Tag, cmp.Or(node.URL, strings.TrimPrefix(fmt.Sprint(node.Start), "0")), content)
		}
		all += content
	}
	return all
}

func TestMarkdown(t *testing.T) {
	for written, want := range map[string]string{
		"## Steps\r\none\r\ntwo":                       "h3{Steps}p{onebr{}two}",
		"```js\nconst a = `x ${y}`;\n```":              "pre{const a = `x ${y}`;\n}",
		"````\n```\ninner\n```\n````":                  "pre{```\ninner\n```\n}",
		"``a ` b`` and `\\*` and \\*c\\* &lt; \\&amp;": "p{code{a ` b} and code{\\*} and *c* < &amp;}",
		"3. **a**\n4. ~~b~~\n   - [x] *c*":             "ol3{li{strong{a}}li{del{b}ul{li{☑ em{c}}}}}",
		"> a\n\n---":                                   "blockquote{p{a}}hr{}",
		"a | b\n-|-\n1 | 2":                            "table{tr{th{a}th{b}}tr{td{1}td{2}}}",
		"<script>alert(1)</script>":                    "p{<script>alert(1)</script>}",
		"a <!-- hidden --> <b onclick=x>":              "p{a <!-- hidden --> <b onclick=x>}",
		"[//]: # (hidden)":                             "p{[//]: # hidden}",
		"![logo](https://example.com/a.png)":           "p{ahttps://example.com/a.png{Image: logo}}",
		"[a](https://example.com/?b=1&amp;c=2)":        "p{ahttps://example.com/?b=1&c=2{a}}",
		"see www.example.com, <ann@example.com>":       "p{see ahttp://www.example.com{www.example.com}, amailto:ann@example.com{ann@example.com}}",
		"[a](JavaScript:x) [b](&#106;avascript:x)":     "p{a (JavaScript:x) b (javascript:x)}",
		"[a](data:text/html,x) <vbscript:x>":           "p{a (data:text/html,x) vbscript:x}",
		"[a](#token=x) [b](//example.com)":             "p{a (#token=x) b (//example.com)}",
		"[a](https://github.com@example.com)":          "p{a (https://github.com@example.com)}",
	} {
		got := sketch(Markdown(written))
		if got != want {
			t.Errorf("%q\n got %s\nwant %s", written, got, want)
		}
	}
}

func TestACostlyTextIsGivenAsItIs(t *testing.T) {
	for _, written := range []string{strings.Repeat("[a](", 60000), strings.Repeat("|a", 3000) + "\n" + strings.Repeat("|-", 3000) + strings.Repeat("\nb", 3000)} {
		got := Markdown(written)
		if len(got) != 1 || got[0].Tag != "pre" || got[0].Text != written {
			t.Errorf("%.20s… was parsed", written)
		}
	}
	deep := strings.Repeat("*a ", 3000) + "word" + strings.Repeat(" a*", 3000)
	checkTree(t, Markdown(deep), 0)
	if !strings.Contains(plain(Markdown(deep)), "word") {
		t.Error("the innermost word is lost")
	}
}

var safe = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// checkTree holds for any text.
func checkTree(t interface{ Fatalf(string, ...any) }, nodes []Node, depth int) {
	known := strings.Fields(reflect.TypeFor[Node]().Field(0).Tag.Get("oneof"))
	for _, node := range nodes {
		if node.Tag != "" && !slices.Contains(known, node.Tag) || (node.Tag == "a") != safe.MatchString(node.URL) ||
			depth > maxDepth || !utf8.ValidString(node.Text) {
			t.Fatalf("at depth %d: %+v", depth, node)
		}
		checkTree(t, node.Children, depth+1)
	}
}

func TestAnyTextGivesASafeTreeAndAFenceKeepsIt(t *testing.T) {
	pieces := []string{"[a](", "![a](", ")", "javascript:", "https://a.b", "<", ">", "`", "```", "*", "\n", "\n\n", "# ", "- ", "|", "\\", "&#x6a;", "[a]: ", "[a]", " ", "é"}
	rapid.Check(t, func(t *rapid.T) {
		written := strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "pieces"), "")
		checkTree(t, Markdown(written), 0)
		got := plain(Markdown("~~~\n" + written + "\n~~~"))
		if got != written+"\n" {
			t.Fatalf("a fence gave %q", got)
		}
	})
}

func FuzzMarkdown(f *testing.F) {
	f.Add("# a\n[b](https://c.d) ![e](f)\n\n|g|\n|-|\n\n- [ ] `h`")
	f.Fuzz(func(t *testing.T, written string) { checkTree(t, Markdown(written), 0) })
}
