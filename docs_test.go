package tender_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheReadmesProgramPrintsWhatItSays(t *testing.T) {
	block := regexp.MustCompile("(?s)```go\n(.*?// prints: ([^\n]*).*?)```").FindStringSubmatch(read(t, "README.md"))
	require.NotNil(t, block)
	program := filepath.Join(t.TempDir(), "main.go")
	require.NoError(t, os.WriteFile(program, []byte(block[1]), 0o600))

	output, err := exec.CommandContext(t.Context(), "go", "run", program).CombinedOutput()

	require.NoError(t, err, "%s", output)
	assert.Equal(t, block[2]+"\n", string(output))
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("docs/*.md")
	require.NoError(t, err)
	link := regexp.MustCompile(`\]\(([^):#\s]*)(?:#([^)]+))?\)`)
	for _, page := range append(pages, "README.md") {
		assert.Contains(t, read(t, "README.md")+"README.md", filepath.ToSlash(page), "the README lists every page")
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); assert.NoError(t, err, page) && found[2] != "" {
				assert.Contains(t, anchors(read(t, target)), found[2], "%s links to %s", page, target)
			}
		}
	}
}

func anchors(markdown string) (names []string) {
	punctuation := regexp.MustCompile(`[^\w\- ]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(markdown, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}
