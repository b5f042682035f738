using System.Collections.Immutable;
using System.Linq.Expressions;
using DryadNet.Tests.RandomQueries;

namespace DryadNet.Tests.RandomPlans;

/// <summary>
/// A random graph of queries, in which each move may use any earlier table. LINQ to Objects runs every move to its end, and one that
/// throws, or gives no rows or too many, is drawn again. So what is left may divide by a column only because the zeros are gone.
/// </summary>
/// <param name="Seed">Chooses everything.</param>
/// <param name="Omitted">Moves that hand on their first input instead.</param>
internal sealed record Script(int Seed, ImmutableHashSet<int> Omitted)
{
    private const int Moves = 7;
    private const int MostRows = 200;
    private const int MostDraws = 6;

    /// <summary>What differs between LINQ to Objects and the context under test, if anything does.</summary>
    public string? Difference(TempFolder folder)
    {
        var random = new Random(Seed);
        (int? partitions, DryadOptions options) = Trial.RandomSetting(random, elements: 20, disableRules: random.Next(8) == 0);
        using DryadContext context = Contexts.Create(options);
        (Sources linq, Sources engine) = (new(null, null, folder), new(context, partitions, folder));
        Row[][] data = [Rows(random, 24), Rows(random, 12)];
        List<Table> expected = [.. data.Select(rows => new Table(rows.AsQueryable(), Order.Specified))];
        List<Func<List<Table>, Table>> moves = [.. data.Select(rows => Source(rows, random.Next(6), engine))];
        List<string> text = [.. data.Select((rows, i) => $"t{i} = {Canonical.Show(rows)}")];
        int usualKey = random.Next();
        for (int i = 0; i < Moves; i++)
        {
            int last = expected.Count - 1;
            int[] from = [random.Next(4) > 0 ? last : random.Next(last), random.Next(last + 1), random.Next(last + 1)];
            int keyKind = random.Next(3) > 0 ? usualKey : random.Next();
            int[] seeds = [.. Enumerable.Range(0, MostDraws).Select(_ => random.Next())];
            Draw? draw = Omitted.Contains(i)
                ? null
                : seeds.Select(seed => Try(seed, () => Make(seed, expected, linq))).FirstOrDefault(tried => tried is not null);
            expected.Add(draw is null ? expected[from[0]] : draw.Table with { Rows = draw.Rows.AsQueryable() });
            moves.Add(tables => draw is null ? tables[from[0]] : Make(draw.Seed, tables, engine));
            text.Add($"t{last + 1} from t{string.Join(", t", from)}: {draw?.Table.Rows.Expression.ToString() ?? "the first"}");

            Table Make(int seed, List<Table> tables, Sources sources) =>
                Move(keyKind, new Random(seed), [.. from.Select(n => tables[n])], sources);
        }

        bool isOrdered = expected[^1].Order != Order.Unspecified;
        string? difference = Outcome.Of(Actual, isOrdered).Difference(Outcome.Of(() => expected[^1].Rows, isOrdered));
        return difference is null ? null : $"{string.Join('\n', text)}\n{partitions} partitions, {options}\n{difference}";

        IQueryable<Row> Actual()
        {
            List<Table> tables = [];
            moves.ForEach(move => tables.Add(move(tables)));
            return tables[^1].Rows;
        }
    }

    /// <summary>With as few moves as still give a difference.</summary>
    public Script Shrink(TempFolder folder) =>
        Enumerable
            .Range(0, Moves)
            .Reverse()
            .Select(move => this with { Omitted = Omitted.Add(move) })
            .FirstOrDefault(less => less.Omitted.Count > Omitted.Count && less.Difference(folder) is not null)
            ?.Shrink(folder)
        ?? this;

    private static Draw? Try(int seed, Func<Table> make)
    {
        try
        {
            Table made = make();
            return made.Rows.ToArray() is { Length: > 2 and <= MostRows } rows ? new(seed, made, rows) : null;
        }
        catch (Exception error) when (error is DivideByZeroException or NullReferenceException or InvalidOperationException)
        {
            return null;
        }
    }

    private static Row[] Rows(Random random, int count) =>
        [
            .. Enumerable
                .Range(0, count)
                .Select(_ => new Row(
                    random.Next(7),
                    random.Next(-1, 6),
                    random.Next(5) == 0 ? null : random.Next(6),
                    Kinds.Word(random.Next(10))
                )),
        ];

    private static Func<List<Table>, Table> Source(Row[] rows, int kind, Sources sources) =>
        _ =>
            new(
                kind switch
                {
                    0 => sources.Stored(sources.From(rows)),
                    1 => sources
                        .Lines($"{rows.Length}.txt", [.. rows.Select(x => $"{x.A}\t{x.B}\t{x.C}\t{x.D}")])
                        .Select(line => line.Split('\t'))
                        .Select(f => new Row(
                            int.Parse(f[0]),
                            int.Parse(f[1]),
                            f[2] == "" ? null : int.Parse(f[2]),
                            f[3] == "" ? null : f[3]
                        )),
                    2 => sources.From(rows).Select(x => new Row(x.A, x.B, x.C, x.D)),
                    _ => sources.From(rows),
                },
                Order.Specified
            );

    private static Table Move(int keyKind, Random random, Table[] inputs, Sources sources)
    {
        return (keyKind % 8) switch
        {
            < 3 => With(terms => terms.Number(), k => new Row(k, k, k, null)),
            3 => With(terms => terms.Maybe(), k => new Row(k ?? 0, 0, k, null)),
            4 => With(terms => terms.Text(), k => new Row(k == null ? 0 : k.Length, 0, null, k)),
            5 => With(
                terms => Both(terms.Number(), terms.Number(), (a, b) => new ValueTuple<int, int>(a, b)),
                k => new Row(k.Item1, k.Item2, null, null)
            ),
            6 => With(terms => Both(terms.Number(), terms.Maybe(), (a, c) => new { a, c }), k => new Row(k.a, 0, k.c, null)),
            _ => With(terms => Both(terms.Text(), terms.Number(), (d, a) => new { d, a }), k => new Row(k.a, k.a, null, k.d)),
        };

        Table With<TKey>(Func<Terms<Row>, Expression<Func<Row, TKey>>> key, Expression<Func<TKey, Row>> rowOf) =>
            new Move<TKey>(random, key, rowOf, inputs, sources).Make();

        static Expression<Func<Row, TKey>> Both<T1, T2, TKey>(
            Expression<Func<Row, T1>> first,
            Expression<Func<Row, T2>> second,
            Expression<Func<T1, T2, TKey>> key
        ) => x => key.On(first.On(x), second.On(x));
    }

    private sealed record Draw(int Seed, Table Table, Row[] Rows);
}
