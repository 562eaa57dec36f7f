package marp

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/lazy"
)

// picture is an image, with what the keywords in its alternative text ask for.
type picture struct {
	url, alt      string
	line          int
	width, height string
	filters       []string

	background bool
	// scale is a percentage, and fit one of contain, cover and auto.
	scale, fit      string
	side, sideShare string
	stacking        string
}

var (
	pictureLength = lazy.Regexp(`^(?:(?:\d*\.)?\d+(%|ch|cm|em|ex|in|mm|pc|pt|px)?|auto)$`)
	// A filter's amount is written into a style attribute, so it may not end the value.
	filterAmount = lazy.Regexp(`^(?:[-+\w.%#,]|[a-z]+\([-\w.%,/]*\))*$`)
)

// defaultAmounts has the filters, each with what it does when it is named alone.
var defaultAmounts = map[string]string{
	"blur": "10px", "brightness": "1.5", "contrast": "2", "drop-shadow": "0 5px 10px rgba(0,0,0,.4)", "grayscale": "1",
	"hue-rotate": "180deg", "invert": "1", "opacity": ".5", "saturate": "2", "sepia": "1",
}

func isPercentage(word string) bool {
	return strings.HasSuffix(word, "%") && pictureLength().MatchString(word)
}

func readPicture(url, alt string) picture {
	words := strings.Fields(alt)
	p := picture{url: url, background: slices.Contains(words, "bg")}
	p.alt = strings.Join(slices.DeleteFunc(words, func(word string) bool {
		return p.takeKeyword(word) || p.background && p.takeBackgroundKeyword(word)
	}), " ")
	return p
}

func (p *picture) takeKeyword(word string) bool {
	name, amount, _ := strings.Cut(word, ":")
	length := pictureLength().FindStringSubmatch(amount)
	if length != nil && length[1] == "" && amount != "auto" && defaultAmounts[name] == "" {
		amount += "px"
	}
	switch {
	case isPercentage(word):
		p.scale = word
	case length != nil && (name == "w" || name == "width"):
		p.width = amount
	case length != nil && (name == "h" || name == "height"):
		p.height = amount
	case defaultAmounts[name] != "" && filterAmount().MatchString(amount):
		if name == "drop-shadow" {
			const lengths = 3 // what follows them is the colour, commas and all
			amount = strings.Join(strings.SplitN(amount, ",", lengths+1), " ")
		}
		p.filters = append(p.filters, name+"("+cmp.Or(amount, defaultAmounts[name])+")")
	default:
		return false
	}
	return true
}

func (p *picture) takeBackgroundKeyword(word string) bool {
	name, share, hasShare := strings.Cut(word, ":")
	switch {
	case word == "bg":
	case word == "auto" || word == "contain" || word == "cover":
		p.fit = word
	case word == "fit":
		p.fit = "contain"
	case word == "vertical" || word == "horizontal":
		p.stacking = word
	case (name == "left" || name == "right") && (!hasShare || isPercentage(share)):
		p.side, p.sideShare = name, share
	default:
		return false
	}
	return true
}

// inlineStyle sizes a picture that stands in the text, where percentages do not count.
func (p *picture) inlineStyle() (style declarations) {
	if !isPercentage(p.width) {
		style.set("width", p.width)
	}
	if !isPercentage(p.height) {
		style.set("height", p.height)
	}
	style.set("filter", strings.Join(p.filters, " "))
	return style
}

func (p *picture) backgroundStyle() (style declarations) {
	size := cmp.Or(p.scale, p.fit)
	if size != "contain" && size != "cover" && p.width+p.height != "" {
		size = cmp.Or(p.width, size, "auto") + " " + cmp.Or(p.height, size, "auto")
	}
	style.set("background-image", `url("`+p.url+`")`)
	style.set("background-size", size)
	style.set("filter", strings.Join(p.filters, " "))
	return style
}
