package deployments

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

// The NATS token begins with digits, which NATS would take for a number if it lost its quotes.
const natsToken, redisPassword, adminToken = "12e34-nats", "a-redis-password", "an-admin-token-for-tests"

// A container is what a deployment asks for, in the form that a plain process needs.
type container struct {
	// host is the name by which the others reach it.
	host    string
	command []string
	env     map[string]string
	// files maps each mounted path to the file in this folder that it holds.
	files map[string]string
	// probes are the HTTP probes, as "PORT/PATH".
	probes []string
}

func read(t *testing.T, name string) string {
	content, err := os.ReadFile(name)
	require.NoError(t, err)
	return string(content)
}

func lineOf(t *testing.T, name, prefix string) string {
	match := regexp.MustCompile("(?m)^" + prefix + "(.*)$").FindStringSubmatch(read(t, name))
	require.NotNil(t, match, "%s has no %s", name, prefix)
	return match[1]
}

func variables(assignments string) map[string]string {
	env := map[string]string{}
	for assignment := range strings.FieldsSeq(assignments) {
		name, value, _ := strings.Cut(assignment, "=")
		env[name] = value
	}
	return env
}

// inBraidImage adds what the Dockerfile sets.
func inBraidImage(t *testing.T, c container) container {
	var entrypoint []string
	require.NoError(t, yaml.Unmarshal([]byte(lineOf(t, "Dockerfile", "ENTRYPOINT ")), &entrypoint))
	env := variables(lineOf(t, "Dockerfile", "ENV "))
	maps.Copy(env, c.env)
	c.command, c.env = slices.Concat(entrypoint, c.command), env
	return c
}

func fromSystemd(t *testing.T) []container {
	return []container{{host: "braid", command: strings.Fields(lineOf(t, "braid.service", "ExecStart=")), env: variables(lineOf(t, "braid.service", "Environment="))}}
}

func fromCompose(t *testing.T) (containers []container) {
	dotEnv := map[string]string{"NATS_TOKEN": natsToken, "REDIS_PASSWORD": redisPassword, "BRAID_TOKEN": adminToken}
	text := os.Expand(read(t, "compose.yaml"), func(reference string) string { return dotEnv[strings.Split(reference, ":")[0]] })
	var file struct {
		Services map[string]struct {
			Build            any
			Command, Volumes []string
			Environment      map[string]string
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(text), &file))
	for _, name := range slices.Sorted(maps.Keys(file.Services)) {
		service := file.Services[name]
		c := container{host: name, command: service.Command, env: service.Environment, files: map[string]string{}}
		for _, volume := range service.Volumes {
			if parts := strings.Split(volume, ":"); strings.HasPrefix(volume, "./") {
				c.files[parts[1]] = parts[0]
			}
		}
		if service.Build != nil {
			c = inBraidImage(t, c)
		}
		containers = append(containers, c)
	}
	return containers
}

type probe struct {
	HTTPGet *struct{ Path, Port string } `yaml:"httpGet"`
}

type podSpec struct {
	Containers []struct {
		Image         string
		Command, Args []string
		Env           []struct {
			Name, Value string
			From        struct {
				Secret struct{ Key string } `yaml:"secretKeyRef"`
			} `yaml:"valueFrom"`
		}
		Ports []struct {
			Name   string
			Number int `yaml:"containerPort"`
		}
		Mounts []struct {
			Name string
			Path string `yaml:"mountPath"`
		} `yaml:"volumeMounts"`
		Startup   probe `yaml:"startupProbe"`
		Liveness  probe `yaml:"livenessProbe"`
		Readiness probe `yaml:"readinessProbe"`
	}
	Volumes []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
	}
}

type manifest struct {
	Kind     string
	Metadata struct{ Name string }
	Spec     struct {
		Replicas int
		Selector map[string]any
		Template struct {
			Metadata struct{ Labels map[string]any }
			Spec     podSpec
		}
	}
}

func fromKubernetes(t *testing.T) (containers []container) {
	var kustomization struct {
		Resources  []string
		ConfigMaps []struct {
			Name  string
			Files []string
		} `yaml:"configMapGenerator"`
	}
	require.NoError(t, yaml.Unmarshal([]byte(read(t, "kustomization.yaml")), &kustomization))
	configMaps := map[string]string{}
	for _, generated := range kustomization.ConfigMaps {
		configMaps[generated.Name] = generated.Files[0]
	}
	for _, resource := range kustomization.Resources {
		manifests := manifestsIn(t, resource)
		workload := manifests[0].Spec
		for range workload.Replicas {
			c := fromPod(t, workload.Template.Spec, configMaps)
			for _, m := range manifests {
				if m.Kind == "Service" && maps.Equal(m.Spec.Selector, workload.Template.Metadata.Labels) {
					c.host = m.Metadata.Name
				}
			}
			containers = append(containers, c)
		}
	}
	return containers
}

func manifestsIn(t *testing.T, name string) (manifests []manifest) {
	for decoder := yaml.NewDecoder(strings.NewReader(read(t, name))); ; {
		var next manifest
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			return manifests
		}
		require.NoError(t, err)
		manifests = append(manifests, next)
	}
}

func fromPod(t *testing.T, pod podSpec, configMaps map[string]string) container {
	secret := map[string]string{"nats-token": natsToken, "redis-password": redisPassword, "admin-token": adminToken}
	spec, c := pod.Containers[0], container{env: map[string]string{}, files: map[string]string{}}
	expand := func(text string) string {
		for name, value := range c.env {
			text = strings.ReplaceAll(text, "$("+name+")", value)
		}
		return text
	}
	for _, variable := range spec.Env {
		c.env[variable.Name] = expand(variable.Value) + secret[variable.From.Secret.Key]
	}
	for _, word := range slices.Concat(spec.Command, spec.Args) {
		c.command = append(c.command, expand(word))
	}
	for _, mount := range spec.Mounts {
		for _, volume := range pod.Volumes {
			if file := configMaps[volume.ConfigMap.Name]; volume.Name == mount.Name {
				c.files[path.Join(mount.Path, file)] = file
			}
		}
	}
	ports := map[string]int{}
	for _, port := range spec.Ports {
		ports[port.Name] = port.Number
	}
	for _, p := range []probe{spec.Startup, spec.Liveness, spec.Readiness} {
		if p.HTTPGet != nil {
			c.probes = append(c.probes, fmt.Sprint(ports[p.HTTPGet.Port], p.HTTPGet.Path))
		}
	}
	if spec.Image == "braid" {
		return inBraidImage(t, c)
	}
	return c
}
