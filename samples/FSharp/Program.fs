// Adds up sales by city. The input is a CSV file with the columns City and Amount.
module Sales

open System
open System.IO
open System.Linq
open DryadNet

type Sale = { City: string; Amount: decimal }

let cities = [| "Lagos"; "Lima"; "Oslo"; "Osaka" |]

let madeUp (n: int64) =
    { City = cities[int (n % 7L % 4L)]; Amount = decimal (n % 1000L) / 4M }

let report (sales: IQueryable<Sale>) =
    let totals =
        query {
            for sale in sales do
                groupValBy sale.Amount sale.City into amounts
                sortByDescending (amounts.Sum())
                thenBy amounts.Key
                select (amounts.Key, amounts.LongCount(), amounts.Sum())
        }
        |> Seq.toList

    for city, count, total in totals do
        Console.WriteLine $"{city, -16} {count, 10:N0} {total, 16:N2}"

    let valid = List.sumBy (fun (_, _, total) -> total) totals = query { for sale in sales do sumBy sale.Amount }
    printfn "%s" (if valid then "Valid: the cities add up to all sales" else "INVALID: the cities do not add up")
    if valid then 0 else 1

[<EntryPoint>]
let main args =
    try
        use context = DryadContext.Create()

        match args with
        | [||] -> report (context.Range(0L, 100_000L).Select(fun n -> madeUp n))
        | [| path |] -> report (context.ReadCsv<Sale> path)
        | _ ->
            eprintfn "usage: FSharp [CSV]"
            2
    with (:? DryadException | :? IOException | :? ArgumentException) as error ->
        eprintfn "%s" error.Message
        1
