// A module of its own, to prove that the library can be used from outside. Yours needs no replace.
module example.com/outside

go 1.26.0

require github.com/telltale/telltale v0.0.0

replace github.com/telltale/telltale => ../..
