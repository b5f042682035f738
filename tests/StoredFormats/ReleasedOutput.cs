using System.Collections;
using System.Collections.Immutable;
using System.ComponentModel.DataAnnotations.Schema;
using System.Globalization;
using System.Net;
using System.Numerics;
using System.Runtime.InteropServices;
using Microsoft.Data.Sqlite;

namespace DryadNet.StoredFormats.Tests;

/// <summary>
/// One of the outputs in the fixture outputs-v1, which release 0.1.0 wrote with this code. Beside each, NAME.read has the rows that the
/// release read back from it.
/// </summary>
internal sealed record ReleasedOutput(string Name, Action<DryadContext, string, WriteMode> Write, Func<DryadContext, string, string[]> Read)
{
    private static readonly string?[] Awkward =
    [
        null,
        "",
        "NA",
        "N/A",
        "NULL",
        "null",
        "\\N",
        " ",
        " a ",
        "a,\"b\"\r\nc",
        "é😀",
        "=1",
        "007",
    ];
    private static readonly DateTime Noon = new DateTime(2025, 1, 31, 12, 30, 15).AddTicks(1_234_567);
    private static readonly Guid Key = new("00112233-4455-6677-8899-aabbccddeeff");

    private static readonly Pair[] Pairs = [.. Awkward.SelectMany(text => new Pair[] { new(text, null), new(null, text), new(text, "x") })];

    private static readonly Scalars[] ScalarRows =
    [
        new(true, -128, 255, -32768, 65535, int.MinValue, uint.MaxValue, long.MinValue, ulong.MaxValue, 0.1f, 1e300, (Half)1.5)
        {
            Price = -12345.6700m,
            Cents = 19.99m,
            Letter = 'é',
            Text = "NA",
            Shade = Colour.Blue,
            Day = new(2025, 1, 31),
            Utc = DateTime.SpecifyKind(Noon, DateTimeKind.Utc),
            Plain = Noon,
            AnyKind = DateTime.SpecifyKind(Noon, DateTimeKind.Local),
            Offset = new(Noon, TimeSpan.FromHours(2)),
            Time = TimeOnly.FromDateTime(Noon),
            Span = new(-1, -2, -3, -4, -5),
            Id = Key,
            Bytes = [0, 10, 255],
            Big = BigInteger.Pow(7, 40),
        },
        new(null, null, null, null, null, null, null, null, null, null, null, null),
        new(false, 0, 0, 0, 0, 0, 0, 0, 0, float.Epsilon, -0.5, (Half)0)
        {
            Text = "",
            Shade = (Colour)7,
            AnyKind = DateTime.SpecifyKind(Noon, DateTimeKind.Utc),
            Plain = DateTime.MaxValue,
            Id = Guid.Empty,
            Bytes = [],
        },
    ];

    private static readonly Nested[] NestedRows =
    [
        new(
            1,
            new(Key, Noon, "NA"),
            [new(Guid.Empty, DateTime.SpecifyKind(Noon, DateTimeKind.Utc), null), null],
            [
                [1, null],
                [],
                null,
            ]
        )
        {
            ByName = new() { ["a"] = 1.5m, [""] = null },
            Set = [Colour.Red],
            Fixed = [Key],
        },
        new(2, null, null, null),
        new(3, new(Key, default, ""), [], []) { ByName = [], Set = [] },
    ];

    private static readonly Keyed[] KeyedRows =
    [
        .. new[] { null, "", "NA", "NULL", "null", "a/b=c" }.Select((city, i) => new Keyed(i, city, i % 2 == 0 ? null : 2025, Colour.Blue)),
    ];

    public static ReleasedOutput[] All { get; } =
    [
        .. Of(Pairs, "pairs.csv", "pairs-csv/", "pairs.csv.gz", "pairs-csv.zst/", "pairs.jsonl", "pairs-jsonl.gz/"),
        .. Of(Pairs, "pairs.parquet", "pairs-parquet.zst/", "pairs.db"),
        .. Of([.. Awkward.Select(text => new One(text))], "one.csv", "one-csv/"),
        .. Of<Undeclared>([new(1, null), new(2, ""), new(3, "NA")], "undeclared.parquet", "undeclared.db"),
        // The release was given a null for the first text, wrote an empty cell and read the empty string. Such a write is refused.
        .. Of<Undeclared>([new(1, ""), new(2, ""), new(3, "NA")], "undeclared.csv"),
        .. Of(ScalarRows, "scalars.csv", "scalars.jsonl", "scalars.parquet", "scalars-parquet/", "scalars.db", "scalars-table/"),
        .. Of(NestedRows, "nested.jsonl.zst", "nested.parquet", "nested-table/"),
        .. Of<Parsed>([new(IPAddress.IPv6Loopback, double.NaN), new(null, double.NegativeInfinity)], "parsed.csv", "parsed.parquet"),
        .. Of(KeyedRows, "keyed-csv/", "keyed-jsonl/", "keyed-parquet/", "keyed-table/"),
        .. new[] { "lines.txt", "lines.gz/" }.Select(name => new ReleasedOutput(
            name,
            (context, uri, mode) => context.From(Awkward, 2).WriteLines(uri, new() { Mode = mode }),
            (context, uri) => Show(context.ReadLines(uri))
        )),
        .. new[] { "records.bin", "records.zst/" }.Select(name => new ReleasedOutput(
            name,
            (context, uri, mode) => context.From<Packed>([new(1, -2), new(255, long.MaxValue)], 2).WriteRecords(uri, new() { Mode = mode }),
            (context, uri) => Show(context.ReadRecords<Packed>(uri))
        )),
    ];

    /// <summary>Those in outputs-v2, which has manifests and table parts of version 2, and Parquet with the kinds of times.</summary>
    public static string[] Changed { get; } =
    [
        "pairs-csv/",
        "keyed-csv/",
        "keyed-jsonl/",
        "lines.gz/",
        "records.zst/",
        "scalars-parquet/",
        "nested.parquet",
        "scalars-table/",
        "nested-table/",
    ];

    private static IEnumerable<ReleasedOutput> Of<T>(T[] rows, params string[] names) =>
        names.Select(name => new ReleasedOutput(
            name,
            (context, uri, mode) =>
            {
                IQueryable<T> query = context.From(rows, rows is Keyed[]? 1 : 2);
                var options = new WriteOptions { Mode = mode, PartitionBy = rows is Keyed[]? ["City", "Year"] : [] };
                object _ =
                    name.Contains("csv") ? query.WriteCsv(uri, write: options)
                    : name.Contains("jsonl") ? query.WriteJsonLines(uri, write: options)
                    : name.Contains("parquet") ? query.WriteParquet(uri, options)
                    : name.Contains("table") ? query.ToDryadTable(uri, options)
                    : query.WriteSql(Sqlite(uri));
            },
            (context, uri) =>
                Show(
                    name.Contains("csv") ? context.ReadCsv<T>(uri)
                    : name.Contains("jsonl") ? context.ReadJsonLines<T>(uri)
                    : name.Contains("parquet") ? context.ReadParquet<T>(uri)
                    : name.Contains("table") ? context.GetTable<T>(uri)
                    : context.ReadSql<T>(Sqlite(uri))
                )
        ));

    private static SqlTable Sqlite(string path) => new(SqliteFactory.Instance, "rows", $"Data Source={path};Pooling=False");

    private static string[] Show<T>(IQueryable<T> rows) => [.. rows.AsEnumerable().Select(row => Show((object?)row))];

    private static string Show(object? value) =>
        value switch
        {
            null => "null",
            string text => $"\"{text.Replace("\r", "\\r").Replace("\n", "\\n")}\"",

            // The release ran in UTC. Whether a format gives a local time back as local or as UTC, it must be that instant.
            DateTime { Kind: DateTimeKind.Local } time => Show(DateTime.SpecifyKind(time, DateTimeKind.Utc)),
            DateTime or DateTimeOffset or DateOnly or TimeOnly => ((IFormattable)value).ToString("O", CultureInfo.InvariantCulture),
            IEnumerable items => $"[{string.Join(", ", items.Cast<object>().Select(Show))}]",
            _ when value.GetType().DeclaringType == typeof(ReleasedOutput) =>
                $"({string.Join(", ", value.GetType().GetProperties().Select(member => Show(member.GetValue(value))))})",
            _ => FormattableString.Invariant($"{value}"),
        };

    private sealed record Pair(string? A, string? B);

    private sealed record One(string? Text);

    private sealed record Undeclared(int Id, string Text);

    private sealed record Parsed(IPAddress? Address, double Level);

    private sealed record Keyed(int Id, string? City, int? Year, Colour Shade);

    private sealed record Visit(Guid Id, DateTime At, string? Note);

    private sealed record Nested(int Id, Visit? First, List<Visit?>? Later, int?[]?[]? Grid)
    {
        public Dictionary<string, decimal?>? ByName { get; init; }
        public HashSet<Colour>? Set { get; init; }
        public ImmutableArray<Guid> Fixed { get; init; } = [];
    }

    private sealed record Scalars(
        bool? Flag,
        sbyte? I8,
        byte? U8,
        short? I16,
        ushort? U16,
        int? I32,
        uint? U32,
        long? I64,
        ulong? U64,
        float? F32,
        double? F64,
        Half? F16
    )
    {
        public decimal? Price { get; init; }

        [Column("in_cents", TypeName = "decimal(15,2)")]
        public decimal? Cents { get; init; }
        public char? Letter { get; init; }
        public string? Text { get; init; }
        public Colour? Shade { get; init; }
        public DateOnly? Day { get; init; }
        public DateTime? Utc { get; init; }
        public DateTime? Plain { get; init; }
        public DateTime? AnyKind { get; init; }
        public DateTimeOffset? Offset { get; init; }
        public TimeOnly? Time { get; init; }
        public TimeSpan? Span { get; init; }
        public Guid? Id { get; init; }
        public byte[]? Bytes { get; init; }
        public BigInteger? Big { get; init; }
    }

    [StructLayout(LayoutKind.Sequential, Pack = 1)]
    private readonly record struct Packed(byte Tag, long Value);
}
