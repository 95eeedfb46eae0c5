apiVersion: example.telltale.dev/v1
kind: Greeting
metadata: {name: hello}
spec: {text: Hello}
