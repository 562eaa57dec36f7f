package marp

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"galley/internal/diag"
)

const htmlHint = "Marp does the same unless it is run with --html. If you run it so, add `html: true` to the front matter or to .marprc.yml."

// plainElements are allowed with only the attributes that every element may have.
const plainElements = " abbr address article aside b bdi bdo big br caption center cite code dd div dl dt em figcaption figure" +
	" h1 h2 h3 h4 h5 h6 hr i kbd mark nav p picture pre rp rt ruby s section small span strike strong sub summary sup u ul wbr "

// ownAttributes has the other elements that are allowed, with what they may have besides.
var ownAttributes = map[string]string{
	"a":          "href name rel target",
	"audio":      "autoplay controls loop muted preload src",
	"video":      "autoplay controls loop muted preload src playsinline poster height width",
	"source":     "height media sizes src srcset type width",
	"img":        "align alt decoding height loading src srcset width",
	"blockquote": "cite",
	"q":          "cite",
	"del":        "cite datetime",
	"ins":        "cite datetime",
	"time":       "datetime",
	"details":    "open",
	"ol":         "reversed start type",
	"li":         "type value",
	"table":      "align valign width border",
	"thead":      "align valign",
	"tbody":      "align valign",
	"tfoot":      "align valign",
	"col":        "align valign span width",
	"colgroup":   "align valign span width",
	"tr":         "align valign rowspan",
	"td":         "align valign width rowspan colspan",
	"th":         "align valign width rowspan colspan",
}

// runsCode reports whether an attribute's value is an address that is a program.
func runsCode(attribute html.Attribute) bool {
	compact := strings.ToLower(strings.Map(func(r rune) rune {
		if r <= ' ' {
			return -1
		}
		return r
	}, attribute.Val))
	scheme, rest, _ := strings.Cut(compact, ":")
	isAddress := slices.Contains([]string{"href", "src", "srcset", "poster", "cite"}, attribute.Key)
	return isAddress && (scheme == "javascript" || scheme == "vbscript" || scheme == "data" && attribute.Key == "href" && !strings.HasPrefix(rest, "image/"))
}

var asText = strings.NewReplacer("<", "&lt;", ">", "&gt;")

// writeHTML writes the deck's own HTML, which starts on the given line. Unless
// the deck asks for all of it, tags that Marp does not allow become text.
func (c *content) writeHTML(raw string, line int) {
	everything := c.globals["html"].text == "true" || c.config.allHTML
	tokens := html.NewTokenizer(strings.NewReader(raw))
	for {
		kind := tokens.Next()
		text := string(tokens.Raw())
		switch {
		case kind == html.ErrorToken:
			c.out.WriteString(asText.Replace(text))
			return
		case kind == html.CommentToken:
		case kind == html.TextToken && everything:
			c.out.WriteString(text)
		case kind == html.TextToken || kind == html.DoctypeToken:
			c.out.WriteString(asText.Replace(text))
		case everything:
			c.writeAnyTag(tokens.Token(), text, line)
		case !c.writeAllowedTag(tokens.Token(), line):
			tokens.NextIsNotRawText()
			c.out.WriteString(asText.Replace(text))
		}
		if c.marginLine == 0 {
			line += strings.Count(text, "\n")
		}
	}
}

// noteEffects records what a tag that Marp's own list would refuse does beyond its place.
func (c *content) noteEffects(tag html.Token, line int) {
	switch tag.DataAtom {
	case atom.Script, atom.Iframe, atom.Object, atom.Embed, atom.Link, atom.Style, atom.Meta, atom.Base:
		c.deck.Scripted = true
	default:
	}
	for _, attribute := range tag.Attr {
		c.deck.Scripted = c.deck.Scripted || strings.HasPrefix(attribute.Key, "on")
		if attribute.Key == "src" || attribute.Key == "href" && tag.DataAtom == atom.Link {
			c.deck.Addresses = append(c.deck.Addresses, Address{URL: attribute.Val, File: c.file, Line: line})
		}
		if attribute.Key == "data-marpit-fragment" {
			c.steps++
		}
	}
}

// takeFigure hands an img that names a .tex, .tikz or .pdf file to the page's scripts.
func (c *content) takeFigure(tag html.Token, line int) (taken bool) {
	for i, attribute := range tag.Attr {
		if tag.DataAtom != atom.Img || attribute.Key != "src" {
			continue
		}
		if figure := c.figureAt(attribute.Val, line); figure != "" {
			tag.Attr[i], taken = html.Attribute{Key: "data-figure", Val: figure}, true
		}
	}
	return taken
}

func (c *content) writeAnyTag(tag html.Token, text string, line int) {
	if c.takeFigure(tag, line) {
		text = tag.String()
	}
	c.noteEffects(tag, line)
	if tag.Type != html.EndTagToken {
		afterName := strings.IndexAny(text, " \t\n\f/>")
		text = text[:afterName] + ` data-line="` + strconv.Itoa(line) + `"` + text[afterName:]
	}
	c.out.WriteString(text)
}

// writeAllowedTag writes a tag without the attributes that Marp drops, or
// reports that the tag is not allowed.
func (c *content) writeAllowedTag(tag html.Token, line int) bool {
	own := ownAttributes[tag.Data]
	names, allowed := strings.Fields("class dir lang title "+own), own != "" || strings.Contains(plainElements, " "+tag.Data+" ")
	if c.config.allowed != nil || c.config.syntax.noHTML {
		names, allowed = c.config.allowed[tag.Data]
	}
	if !allowed {
		// <T> or <your name> is meant as text.
		if tag.DataAtom != 0 && len(tag.Attr) > 0 || tag.DataAtom == atom.Script || tag.DataAtom == atom.Style {
			c.notice(diag.SeverityWarning, CodeHTMLLeftOut, line, htmlHint, "<%s> is shown as text", tag.Data)
		}
		return false
	}
	tag.Attr = slices.DeleteFunc(tag.Attr, func(attribute html.Attribute) bool {
		if attribute.Key == "style" && !slices.Contains(names, "style") {
			c.notice(diag.SeverityInfo, CodeHTMLLeftOut, line, htmlHint, "style attributes are ignored")
		}
		return !slices.Contains(names, attribute.Key) || runsCode(attribute)
	})
	if c.takeFigure(tag, line); c.config.allowed != nil {
		c.noteEffects(tag, line)
	}
	if tag.Type != html.EndTagToken {
		tag.Attr = append(tag.Attr, html.Attribute{Key: "data-line", Val: strconv.Itoa(line)})
	}
	c.out.WriteString(tag.String())
	return true
}
