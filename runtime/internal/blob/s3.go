package blob

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	amazon = "https://s3.amazonaws.com"
	// s3Patience bounds the transfer of one object, so that a server that stalls ends in an error.
	s3Patience = 2 * time.Minute
)

// A Bucket is a place on an S3 server.
type Bucket struct {
	name, prefix, region string
	endpoint             *url.URL
}

// ParseBucket reads s3://BUCKET/PREFIX?endpoint=URL&region=NAME. Only the bucket is needed: the endpoint
// and the region default to what AWS's environment variables say. Its errors quote nothing, which could be a key.
func ParseBucket(text string) (Bucket, error) {
	given, err := url.Parse(text)
	if err != nil || given.Scheme != "s3" || given.Host == "" {
		return Bucket{}, errors.New("a bucket is written s3://BUCKET or s3://BUCKET/PREFIX")
	}
	query := given.Query()
	b := Bucket{name: given.Host, prefix: strings.Trim(path.Clean("/"+given.Path), "/")}
	b.region = cmp.Or(query.Get("region"), os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION"))
	endpoint := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), amazon)
	query.Del("region")
	query.Del("endpoint")
	if given.User != nil || len(query) > 0 {
		return Bucket{}, errors.New("a bucket's URL takes only the options endpoint and region; " +
			"put its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	b.endpoint, err = url.Parse(strings.TrimSuffix(endpoint, "/"))
	if err != nil || !isOrigin(b.endpoint) {
		return Bucket{}, errors.New("the endpoint of S3 is a URL like https://HOST:PORT, with no path")
	}
	return b, nil
}

func isOrigin(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.String() == u.Scheme+"://"+u.Host
}

// String is a URL that names the same place in any environment.
func (b Bucket) String() string {
	place := url.URL{Scheme: "s3", Host: b.name, Path: b.prefix, RawQuery: "endpoint=" + b.endpoint.String()}
	return place.String()
}

func (b Bucket) credentials() *credentials.Credentials {
	sources := []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}
	// A machine's role is for Amazon, and is not shown to any other server.
	if strings.HasSuffix(b.endpoint.Hostname(), ".amazonaws.com") {
		sources = append(sources, &credentials.IAM{})
	}
	return credentials.NewChainCredentials(sources)
}

// Open keeps objects under the name of a namespace. The bucket must exist.
func (b Bucket) Open(ctx context.Context, namespace string) (Store, error) {
	options := &minio.Options{Creds: b.credentials(), Secure: b.endpoint.Scheme == "https", Region: b.region, MaxRetries: 4}
	client, err := minio.New(b.endpoint.Host, options)
	if err != nil {
		return nil, fmt.Errorf("cannot use %s: %w", b, err)
	}
	s := &s3{client: client, bucket: b.name, root: path.Join(b.prefix, namespace) + "/"}
	ctx, cancel := context.WithTimeout(ctx, s3Patience)
	defer cancel()
	for _, err := range s.List(ctx, "probe/") {
		if err != nil {
			return nil, fmt.Errorf("cannot use %s; the bucket must exist, and the keys in "+
				"AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must open it: %w", b, err)
		}
	}
	return Checked(s), nil
}

type s3 struct {
	client       *minio.Client
	bucket, root string
}

func (s *s3) Put(ctx context.Context, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, s3Patience)
	defer cancel()
	// An upload in parts that is cut short would stay where List does not see it.
	options := minio.PutObjectOptions{DisableMultipart: true}
	_, err := s.client.PutObject(ctx, s.bucket, s.root+name, bytes.NewReader(data), int64(len(data)), options)
	return err
}

func (s *s3) Get(ctx context.Context, name string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, s3Patience)
	defer cancel()
	body, info, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.root+name, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, ErrMissing
	} else if err != nil {
		return nil, err
	}
	defer body.Close()
	data := bytes.NewBuffer(make([]byte, 0, max(info.Size, 0)+bytes.MinRead))
	_, err = io.Copy(data, body)
	return data.Bytes(), err
}

func (s *s3) Delete(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, s3Patience)
	defer cancel()
	return s.client.RemoveObject(ctx, s.bucket, s.root+name, minio.RemoveObjectOptions{})
}

func (s *s3) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		options := minio.ListObjectsOptions{Prefix: s.root + prefix, Recursive: true}
		for info := range s.client.ListObjectsIter(ctx, s.bucket, options) {
			if !yield(Object{Name: strings.TrimPrefix(info.Key, s.root)}, info.Err) {
				return
			}
		}
		// The client ends a list that is cancelled as if it were whole.
		if err := ctx.Err(); err != nil {
			yield(Object{}, err)
		}
	}
}
