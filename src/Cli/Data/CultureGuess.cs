using System.Globalization;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Untyped;

namespace DryadNet.Cli;

/// <summary>
/// Finds the culture under which texts of CSV such as 1,5 or 31.01.2025 are numbers and dates. A query never guesses one, but here the
/// guess becomes code that the user reads.
/// </summary>
internal static class CultureGuess
{
    private static readonly (string Name, bool HasDecimalComma, bool IsDayFirst)[] Conventions =
    [
        ("en-US", false, false),
        ("en-GB", false, true),
        ("de-DE", true, true),
    ];

    /// <summary>Sets the input's culture if one is best. Returns those that are equally good and read some text differently.</summary>
    public static string[] Apply(DataInput input)
    {
        CsvOptions given = input.Csv;
        Type[] plain = input.Format == DataFormat.Csv && given.ChosenCulture is null ? TypesUnder(given) : [];
        if (!plain.Contains(typeof(string)))
        {
            return [];
        }

        var better = Conventions
            .Where(each => CultureInfo.GetCultures(CultureTypes.SpecificCultures).Any(known => known.Name == each.Name))
            .Select(each => (Convention: each, Options: given with { Culture = CultureInfo.GetCultureInfo(each.Name) }))
            .Select(each => (each.Convention, each.Options, Gained: Gained(plain, TypesUnder(each.Options))))
            .Where(each => each.Gained.Length > 0)
            .ToArray();
        var best = Array.FindAll(better, each => each.Gained.Length == better.Max(other => other.Gained.Length));
        Type[] gained = [.. best.SelectMany(each => each.Gained)];
        bool disagree =
            (gained.Any(Types.IsNumber) && best.DistinctBy(each => each.Convention.HasDecimalComma).Count() > 1)
            || (!gained.All(Types.IsNumber) && best.DistinctBy(each => each.Convention.IsDayFirst).Count() > 1);
        input.Csv = best is [var first, ..] && !disagree ? first.Options : given;
        return disagree ? Array.ConvertAll(best, each => each.Convention.Name) : [];

        Type[] TypesUnder(CsvOptions options)
        {
            try
            {
                return Array.ConvertAll(new CsvRowSource(input.Uri, options).Survey(input.Context).Columns, column => column.Type!.Scalar!);
            }
            catch (DryadException) when (options != given)
            {
                return [];
            }
        }
    }

    /// <summary>The types of the columns that are no longer text, or none if another column has become text.</summary>
    private static Type[] Gained(Type[] before, Type[] after) =>
        before.Length != after.Length || before.Zip(after).Any(pair => pair.First != typeof(string) && pair.Second == typeof(string))
            ? []
            : [.. after.Where((type, column) => type != typeof(string) && before[column] == typeof(string))];
}
