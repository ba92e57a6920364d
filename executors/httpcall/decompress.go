package httpcall

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

var decompressors = map[string]func(*bufio.Reader) (io.Reader, error){
	"gzip":    gunzip,
	"x-gzip":  gunzip,
	"deflate": inflate,
	"br":      func(r *bufio.Reader) (io.Reader, error) { return brotli.NewReader(r), nil },
	"zstd": func(r *bufio.Reader) (io.Reader, error) {
		const maxWindow = 8 << 20 // the most that HTTP allows
		// With a concurrency of one there is no goroutine, and so nothing to close.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	},
}

func gunzip(r *bufio.Reader) (io.Reader, error) { return gzip.NewReader(r) }

// inflate also reads the bare stream that some services send in place of zlib's format.
func inflate(r *bufio.Reader) (io.Reader, error) {
	head, _ := r.Peek(2) // the next read meets any error
	if len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
		return zlib.NewReader(r)
	}
	return flate.NewReader(r), nil
}

// decompress undoes a response's Content-Encoding, which net/http does only if it chose the Accept-Encoding itself.
// A range of a compressed body, and a coding that is not known, stay as they came, with their header.
func decompress(response *http.Response) error {
	const maxCodings = 3
	header := strings.Join(response.Header.Values("Content-Encoding"), ",")
	codings := strings.Fields(strings.ReplaceAll(strings.ToLower(header), ",", " "))
	unknown := slices.ContainsFunc(codings, func(coding string) bool { return decompressors[coding] == nil })
	if len(codings) == 0 || len(codings) > maxCodings || unknown || response.StatusCode == http.StatusPartialContent {
		return nil
	}
	body := bufio.NewReader(response.Body)
	if _, err := body.Peek(1); err == io.EOF {
		return nil
	}
	for _, coding := range slices.Backward(codings) {
		plain, err := decompressors[coding](body)
		if err != nil {
			return fmt.Errorf("the response cannot be read as %s: %w", coding, err)
		}
		body = bufio.NewReader(plain)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	response.Header.Del("Content-Encoding")
	response.Header.Del("Content-Length")
	return nil
}
