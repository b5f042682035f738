/// Queries as F# programs write them. Each takes the numbers from 0 and gives a result in a defined order.
module DryadNet.Languages.FSharpQueries

open System
open System.Collections
open System.Linq

type Person = { Name: string; Age: int; ``Home town``: string option }

[<Struct>]
type Point = { X: int; Y: float }

type Shape =
    | Circle of radius: float
    | Rectangle of width: int * height: int
    | Empty

type Money =
    { Cents: int64 }
    static member (+)(a: Money, b: Money) = { Cents = a.Cents + b.Cents }

let (%%) (a: int) (b: int) = (a % b + b) % b

let private shape n =
    match n % 3 with
    | 0 -> Circle(float (n % 2))
    | 1 -> Rectangle(n % 4, 2)
    | _ -> Empty

let private person n =
    { Name = $"p{n % 7}"; Age = n; ``Home town`` = if n % 2 = 0 then Some "Oslo" else None }

let private case (name: string) (run: IQueryable<int> -> #IEnumerable) =
    Generic.KeyValuePair(name, Func<IQueryable<int>, IEnumerable>(fun numbers -> run numbers :> IEnumerable))

let All =
    [ case "arithmetic" (fun numbers -> query { for n in numbers do where (n % 2 = 0 && not (n > 30)) ; select (float (-n * 3) / 2.0 + float (n <<< 2)) })
      case "conversions" (fun numbers -> numbers.Select(fun n -> string (byte (n * 9)) + string (char (n + 65)) + string (decimal n / 4M)))
      case "module operators" (fun numbers -> numbers.Select(fun n -> (-n %% 7) + max n 3 + (n |> abs)))
      case "member operators" (fun numbers -> numbers.Select(fun n -> { Cents = int64 n } + { Cents = 5L }))
      case "let and lambdas" (fun numbers -> numbers.Select(fun n -> let m = n + 1 in List.sum (List.map (fun k -> k * m) [ n; 2 ])))
      case "captured values" (fun numbers -> let limit = ref 5 in numbers.Where(fun n -> n > limit.Value))
      case "tuples" (fun numbers -> query { for n in numbers do select (n, string n, (n % 2 = 0)) })
      case "records" (fun numbers -> query { for n in numbers do select { Name = string n; Age = n; ``Home town`` = None } })
      case "record fields" (fun numbers -> numbers.Select(fun n -> person n).Where(fun p -> p.``Home town``.IsSome).Select(fun p -> p.Name + p.``Home town``.Value))
      case "struct records" (fun numbers -> numbers.Select(fun n -> { X = n % 5; Y = 0.5 }).Distinct().OrderBy(fun p -> p.X))
      case "anonymous records" (fun numbers -> numbers.Select(fun n -> {| Half = n / 2; Odd = n % 2 = 1 |}).Where(fun r -> r.Odd).OrderByDescending(fun r -> r.Half))
      case "unions" (fun numbers -> numbers.Select(fun n -> if n % 2 = 0 then Circle(float n) else shape n))
      case "matching" (fun numbers -> numbers.Select(fun n -> match shape n with Circle r -> r | Rectangle(w, h) -> float (w * h) | Empty -> -1.0))
      case "union keys" (fun numbers -> numbers.GroupBy(fun n -> shape n).Select(fun g -> g.Key, g.Count()).OrderBy(fun pair -> fst pair))
      case "options and lists" (fun numbers -> numbers.OrderByDescending(fun n -> n).Select(fun n -> (if n > 3 then Some n else None), [ n; n ]))
      case "sorting" (fun numbers -> query { for n in numbers do sortBy (n % 3); thenByDescending n; select n; take 9 })
      case "let clauses" (fun numbers -> query { for n in numbers do let p = person n in where (p.Age > 4); select (p.Name, n) })
      case "grouping" (fun numbers ->
          query {
              for n in numbers do
                  groupBy (n % 4) into g
                  sortBy g.Key
                  select (g.Key, g.Count(), g.Sum())
          })
      case "joining" (fun numbers ->
          query {
              for a in numbers do
                  join b in numbers on (a * 2 = b)
                  sortBy a
                  select (a, b)
          })
      case "nested loops" (fun numbers -> query { for a in numbers do for b in [| 1; 2 |] do select (a * b) })
      case "aggregates" (fun numbers -> [ query { for n in numbers do sumBy (n * 2) }; query { for n in numbers do count }; query { for n in numbers do maxBy (n % 7) } ]) ]
