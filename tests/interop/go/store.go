// Usage: store create|append PATH, with the bytes on standard input.
//
// The library's own command cannot append, and ignores a write that fails.
package main

import (
	"io"
	"log"
	"os"

	"github.com/colinmarc/hdfs/v2"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	client, err := hdfs.New("")
	check(err)
	open := client.Create
	if os.Args[1] == "append" {
		open = client.Append
	}
	file, err := open(os.Args[2])
	check(err)
	_, err = io.Copy(file, os.Stdin)
	check(err)
	check(file.Close())
}
