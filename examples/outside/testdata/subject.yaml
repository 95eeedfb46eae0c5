apiVersion: telltale/v1
kind: Subject
name: website
