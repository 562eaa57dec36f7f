package farm

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// NoTeX describes a machine without TeX.
const NoTeX = "no TeX"

// TeXVersion describes the TeX that an environment's PATH leads to: the engine's
// release and LaTeX's, which move separately.
func TeXVersion(ctx context.Context, env []string, searchPath string) string {
	ask := func(program string, args ...string) string {
		for _, dir := range filepath.SplitList(searchPath) {
			if path, err := exec.LookPath(filepath.Join(dir, program)); err == nil && filepath.IsAbs(dir) {
				cmd := exec.CommandContext(ctx, path, args...)
				cmd.Dir, cmd.Env = "/", env // no file of a project may answer
				said, _ := cmd.Output()
				line, _, _ := strings.Cut(string(said), "\n")
				return line
			}
		}
		return ""
	}
	engine := ask("pdflatex", "--version")
	if engine == "" {
		return NoTeX
	}
	kernel, _ := os.ReadFile(ask("kpsewhich", "latex.ltx")) // without it, the engine alone counts
	_, date, _ := strings.Cut(string(kernel), `\edef\fmtversion`)
	date, _, _ = strings.Cut(date, "}")
	return strings.TrimSpace(engine + ", LaTeX " + strings.Trim(date, " \r\n{"))
}

// token turns any text into a part of a subject.
func token(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
