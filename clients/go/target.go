package stg

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"google.golang.org/grpc/credentials"
)

const maxSocketPathBytes = 103 // On macOS. Linux allows four more.

// targetOf lets a token leave this machine in the clear only if the address begins with http://.
// The credentials are nil for no TLS.
func targetOf(options Options) (target string, tls credentials.TransportCredentials, err error) {
	address := options.Address
	if address == "" && options.Home == "" {
		address = os.Getenv("STG_ADDRESS")
	}
	if address == "" {
		target, err = socketOf(options.Home)
		return target, nil, err
	}
	caFile := cmp.Or(options.CAFile, os.Getenv("STG_CA_FILE"))
	if strings.HasPrefix(address, "unix:") || caFile == "" && isLoopback(address) {
		return address, nil, nil
	}
	if host, found := strings.CutPrefix(address, "http://"); found {
		return strings.TrimRight(host, "/"), nil, nil
	}
	tls = credentials.NewTLS(nil)
	if caFile != "" {
		if tls, err = credentials.NewClientTLSFromFile(caFile, ""); err != nil {
			return "", nil, fmt.Errorf("the CA file %s: %w", caFile, err)
		}
	}
	return strings.TrimRight(strings.TrimPrefix(address, "https://"), "/"), tls, nil
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

// socketOf finds the socket of a home, else of STG_HOME, else of the platform's data directory.
func socketOf(home string) (string, error) {
	data := "~/.local/share"
	if runtime.GOOS == "darwin" {
		data = "~/Library/Application Support"
	}
	data = cmp.Or(os.Getenv("XDG_DATA_HOME"), data)
	home = cmp.Or(home, os.Getenv("STG_HOME"), filepath.Join(data, "stg-daemon"))
	if rest, found := strings.CutPrefix(home+"/", "~/"); found {
		user, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		home = filepath.Join(user, rest)
	}
	path, err := filepath.Abs(filepath.Join(home, "run", "stg.sock"))
	if len(path) > maxSocketPathBytes {
		err = fmt.Errorf("%s is too long for a socket: give a shorter link to the home", path)
	}
	return (&url.URL{Scheme: "unix", Path: path}).String(), err
}
