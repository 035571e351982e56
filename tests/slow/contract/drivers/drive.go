// Calls the generated Go client for `tour.py`: one JSON line in, one JSON line out.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"reflect"
	"strings"

	"example/rednines"
)

type call struct {
	Operation, Credential string
	Path, Query           map[string]json.RawMessage
	Body                  json.RawMessage
}

func main() {
	config := rednines.NewConfiguration()
	config.Servers = rednines.ServerConfigurations{{URL: os.Args[1]}}
	api := reflect.ValueOf(*rednines.NewAPIClient(config))
	for input := json.NewDecoder(os.Stdin); input.More(); {
		var one call
		check(input.Decode(&one))
		check(json.NewEncoder(os.Stdout).Encode(execute(build(api, one))))
	}
}

func build(api reflect.Value, one call) reflect.Value {
	var start reflect.Value
	for i := range api.NumField() {
		if api.Type().Field(i).IsExported() && !start.IsValid() {
			start = method(api.Field(i), one.Operation)
		}
	}
	ctx := context.WithValue(context.Background(), rednines.ContextAccessToken, one.Credential)
	arguments := []reflect.Value{reflect.ValueOf(ctx)}
	for i, name := range []string{"game_id", "seat"}[:len(one.Path)] {
		arguments = append(arguments, decode(one.Path[name], start.Type().In(i+1)))
	}
	request := start.Call(arguments)[0]
	set := func(setter reflect.Value, value json.RawMessage) {
		request = setter.Call([]reflect.Value{decode(value, setter.Type().In(0))})[0]
	}
	for name, value := range one.Query {
		set(method(request, name), value)
	}
	for i := range request.NumMethod() {
		// The setter of the body has the name of its model.
		if strings.HasSuffix(request.Type().Method(i).Name, "Request") && string(one.Body) != "null" {
			set(request.Method(i), one.Body)
		}
	}
	return request
}

// execute returns the model of the answer or of the refusal, or nil if there is none.
func execute(request reflect.Value) any {
	results := request.MethodByName("Execute").Call(nil)
	err, _ := results[len(results)-1].Interface().(error)
	var refusal *rednines.GenericOpenAPIError
	if errors.As(err, &refusal) && refusal.Model() != nil {
		return refusal.Model()
	}
	check(err)
	if len(results) < 3 {
		return nil
	}
	return results[0].Interface()
}

func method(of reflect.Value, name string) reflect.Value {
	for i := range of.NumMethod() {
		if strings.EqualFold(of.Type().Method(i).Name, strings.ReplaceAll(name, "_", "")) {
			return of.Method(i)
		}
	}
	return reflect.Value{}
}

func decode(text json.RawMessage, as reflect.Type) reflect.Value {
	value := reflect.New(as)
	check(json.Unmarshal(text, value.Interface()))
	return value.Elem()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
