namespace Samples

open System

[<Sealed>]
type Plain(name: string, id: int) =
    let mutable current = name
    member _.Id = id
    member _.Name with get () = current and set value = current <- value
    member _.Twice with get () = id * 2 and set (value: int) = current <- string value

[<Sealed>]
type Computing(id: int) =
    let next = id + 1
    member _.Id = next

[<Struct>]
type Point = { X: int; Y: int }

type Entry = { Name: string; Score: float }

type Shape =
    | Dot
    | Circle of radius: float
    | Group of Shape list * label: string option

type Bag = { Tags: string[]; Size: int }

module Values =
    let Key (name: string, score: float) = box { Name = name; Score = score }

    let Nested (radius: float) = box (Group([ Dot; Circle radius ], Some "g"))

    let Tagged (tag: string) = box { Tags = [| tag |]; Size = 1 }

    let LongList () = box [ 1..200_000 ]

    let Collections () =
        box (Map [ "b", Set [ 2; 1 ]; "a", Set.empty ], Some 1, (None: int option), {| A = [ Dot ] |}, (Ok 1: Result<int, string>))

    let Finds (value: obj) =
        let map, _, _, _, _ = unbox<Map<string, Set<int>> * int option * int option * {| A: Shape list |} * Result<int, string>> value
        (map.Add("c", Set.empty)).["b"].Add(3).Contains 2

    let AddsTwentyFive () =
        let step = Int32.Parse "25"
        Func<int, int>(fun x -> x + step)

    let Lazy () = box (seq { for i in 0..1 -> i + 1 } |> Seq.map id)
