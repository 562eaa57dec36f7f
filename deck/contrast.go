package deck

import (
	"image"
	"math"
)

// leastContrast is the ratio under which text is reported. WCAG asks for 3:1
// and more, but good decks have accents and syntax colours below that: these
// are the ratios at which text fades on a projector.
func leastContrast(s suspect, differsInHue bool) float64 {
	const large = 44 // pixels
	switch {
	case s.Marginal:
		return 1.3
	case differsInHue:
		return 1.6
	case s.Pixels >= large:
		return 1.9
	}
	return 2.35
}

// contrastIn gives the ratio between the lightest and the darkest of what is
// drawn in a line's box, so it holds over pictures, gradients and shadows.
func contrastIn(picture image.Image, s suspect) (ratio float64, differsInHue bool) {
	margin := (s.Box.Bottom - s.Box.Top) * 0.12 // may hold the lines above and below
	area := image.Rect(int(s.Box.Left), int(s.Box.Top+margin), int(s.Box.Right), int(s.Box.Bottom-margin)).Intersect(picture.Bounds())
	if area.Empty() {
		return math.Inf(1), false
	}
	var linear [256]float64
	for i := range linear {
		if linear[i] = float64(i) / 255 / 12.92; i > 10 {
			linear[i] = math.Pow((float64(i)/255+0.055)/1.055, 2.4)
		}
	}
	const levels = 4096
	var counts [levels + 1]int
	lowest, highest := [2]int{255, 255}, [2]int{-255, -255} // of red less green, and blue less green
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			r, g, b, _ := picture.At(x, y).RGBA()
			counts[int((0.2126*linear[r>>8]+0.7152*linear[g>>8]+0.0722*linear[b>>8])*levels)]++
			for i, hue := range [2]int{int(r>>8) - int(g>>8), int(b>>8) - int(g>>8)} {
				lowest[i], highest[i] = min(lowest[i], hue), max(highest[i], hue)
			}
		}
	}
	// The extremes are JPEG's ringing; the strokes of letters cover far more than they.
	outliers := area.Dx() * area.Dy() / 80
	dark, light := 0, levels
	for passed := counts[dark]; passed <= outliers; passed += counts[dark] {
		dark++
	}
	for passed := counts[light]; passed <= outliers; passed += counts[light] {
		light--
	}
	const otherHue = 60
	return (float64(light)/levels + 0.05) / (float64(dark)/levels + 0.05), max(highest[0]-lowest[0], highest[1]-lowest[1]) > otherHue
}
