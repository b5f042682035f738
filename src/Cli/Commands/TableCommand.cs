using System.CommandLine;
using System.Text.Json.Nodes;
using DryadNet.Monitoring;
using DryadNet.Storage;
using DryadNet.Watching;

namespace DryadNet.Cli;

/// <summary><c>dryad table</c>.</summary>
internal static class TableCommand
{
    public static Command Create()
    {
        var uri = new Argument<string>("uri") { Description = "The table's folder: a path, file:// or s3://." };
        uri.Validators.Add(result =>
        {
            if (result.Tokens is [{ Value: "" }])
            {
                result.AddError("The uri is empty.");
            }
        });
        var quick = new Option<bool>("--no-verify") { Description = "Read only the manifest." };
        Option<bool> json = Listing.JsonOption();
        var command = new Command("table", "Describe a stored table, and check every byte of it.") { uri, quick, json };
        command.SetAction(parsed =>
        {
            TableDescription table = TableInspector.Describe(parsed.GetValue(uri)!);
            if (!parsed.GetValue(json))
            {
                Print(table);
            }

            List<string>? problems = parsed.GetValue(quick) ? null : TableInspector.Verify(table);
            if (parsed.GetValue(json))
            {
                JsonNode node = Listing.ToJson(table);
                node["problems"] = problems is null ? null : Listing.ToJson(problems);
                Listing.Json(node);
            }
            else if (problems is not null)
            {
                problems.ForEach(problem => Console.Error.WriteLine($"dryad: {Listing.Cell(problem)}"));
                Console.WriteLine();
                Console.WriteLine($"{table.Parts.Length - problems.Count} of {table.Parts.Length} parts are sound.");
            }

            return problems is null or [] ? ExitCodes.Success : ExitCodes.Error;
        });
        return command;
    }

    private static void Print(TableDescription table)
    {
        Listing.Table(
            ["Table", Listing.Cell(table.Uri)],
            [
                ["Element", table.ElementType],
                ["Rows", table.Rows],
                ["Size", Figures.Size(table.Bytes)],
                ["Partitions", table.Partitions],
                ["Hashed by", List(table.HashKeys.Select(Key))],
                ["Ranges of", table.RangeKey is { } ranged ? Key(ranged) : "-"],
                ["Ordered by", List(table.Order.Select(Key))],
                ["Folders", List(table.PartitionBy)],
            ]
        );
        if (table.Members.Length > 0)
        {
            Console.WriteLine();
            Listing.Table(["MEMBER", "TYPE"], table.Members.Select(member => new object[] { member.Name, member.Type }));
        }
    }

    private static string Key(LayoutKey key) => (key.Path.Length > 0 ? key.Path : "the element") + (key.Descending ? " descending" : "");

    private static string List(IEnumerable<string> items) => string.Join(", ", items.DefaultIfEmpty("-"));
}
