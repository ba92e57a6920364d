package httpcall

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"unicode"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/internal/call"
)

// maxLabel is how many characters of a name or a type are taken from a service.
const maxLabel = 255

// save streams a response's body into a file.
func save(response *http.Response, deadline call.Deadline) (*Response, error) {
	if err := decompress(response); err != nil {
		return nil, err
	}
	ctx := response.Request.Context()
	file, err := executors.SaveFile(ctx, fileName(response), fileType(response), deadline.Receiving(response.Body))
	if err != nil {
		return nil, fmt.Errorf("the response was not saved: %w", cmp.Or(context.Cause(ctx), err))
	}
	output := newResponse(response, nil)
	output.Body = file
	return output, nil
}

// fileName is the one that the service suggests, or else the end of the path after redirects.
func fileName(response *http.Response) string {
	_, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Disposition"))
	return cmp.Or(baseName(parameters["filename"]), baseName(response.Request.URL.Path), "download")
}

// baseName drops any folders. It is empty if what is left should not name a file.
func baseName(path string) string {
	name := path[strings.LastIndexAny(path, `/\`)+1:]
	if name == "." || name == ".." || strings.ContainsFunc(name, unicode.IsControl) || holdsSecret(name) {
		return ""
	}
	return fmt.Sprintf("%.*s", maxLabel, name)
}

func fileType(response *http.Response) string {
	mediaType := strings.ReplaceAll(response.Header.Get(call.HeaderType), "\t", " ")
	if len(mediaType) > maxLabel || strings.ContainsFunc(mediaType, unicode.IsControl) {
		return ""
	}
	return mediaType
}
