using System.Reflection;
using DryadNet.Cli;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

namespace DryadNet.Cluster.Tests;

public sealed class SchemaCommandTests : IDisposable
{
    private static readonly string[] OddNames =
    [
        "a\")] int X); class Evil { //",
        "back\\",
        "two\nlines\u2028\u0085\u202E",
        "*/ class",
        "class",
        "ToString",
        "Read",
        "Culture Info",
        "odd row",
        "2024",
        "%",
        "$type",
        "t",
        "T",
        "a b",
        "a_b",
        "größe 😀",
    ];

    private readonly TempFolder _folder = new();
    private readonly DryadContext _context = DryadContext.Debug();

    public void Dispose()
    {
        _context.Dispose();
        _folder.Dispose();
    }

    [Fact]
    public void ForEveryPublicFile_TheRecordCompiles_AndReadsItWhole()
    {
        string[] files =
        [
            .. Directory
                .EnumerateFiles(TestEnvironment.Data("."), "*", SearchOption.AllDirectories)
                .Where(path => Path.GetExtension(path) is ".csv" or ".tsv" or ".json" or ".jsonl" or ".parquet"),
            .. Directory.EnumerateDirectories(TestEnvironment.Data("delta")),
        ];
        Dictionary<string, object[]> read = files.Zip(ReadAll(files)).ToDictionary();
        Dictionary<string, int> known = File.ReadLines(TestEnvironment.Data("parquet/expected.tsv"))
            .Skip(1)
            .Select(line => line.Split('\t'))
            .Select(cells => ("parquet/" + cells[0], int.Parse(cells[1])))
            .Concat([("csv/bundestag-2021-kerg2.csv", 18_818), ("csv/castle-solutions.csv", 1349), ("csv/penguins_raw.csv", 344)])
            .Concat(
                [
                    ("logs/nginx-plus-status.jsonl", 500),
                    ("graphs/p2p-Gnutella08.pagerank.tsv", 6301),
                    ("tpch/sf1/q06.csv", 1),
                    ("delta/simple_table", 3),
                ]
            )
            .ToDictionary();

        Assert.InRange(files.Length, 100, 1000);
        Assert.Equal(known, known.ToDictionary(file => file.Key, file => read[TestEnvironment.Data(file.Key)].Length));
        Assert.Equal(1_437_000, read[TestEnvironment.Data("csv/penguins_raw.csv")].Sum(row => (long?)Member(row, "BodyMassG")));
        Assert.Equal(76.583339, Member(read[TestEnvironment.Data("csv/bundestag-2021-kerg2.csv")][1], "Prozent"));
        Assert.All(files, file => Assert.Equal(read[file].Length, Untyped(file).Count()));
    }

    [Fact]
    public void AColumnsName_StaysText_WhateverItHolds()
    {
        IQueryable<DryadRow> rows = _context.From([new DryadRow(OddNames.Select((name, i) => KeyValuePair.Create(name, (object)(long)i)))]);
        string[] files = [_folder["odd.csv"], _folder["odd.jsonl"], _folder["odd.parquet"]];
        _context.Submit(DryadOutput.Csv(rows, files[0]), DryadOutput.JsonLines(rows, files[1]), DryadOutput.Parquet(rows, files[2])).Wait();

        Assert.All(ReadAll(files), read => Assert.Equal(OddNames.Select((_, i) => (object)(long)i), Values(Assert.Single(read))));
        Assert.All(files, file => Assert.Equal(rows, Untyped(file)));
    }

    [Fact]
    public void OptionsAreSet_WhereTheFileNeedsThem()
    {
        object[][] read = ReadAll(
            [
                _folder.Write("twice.csv", "Title\n\n,a,a\n0,1,x\n"),
                _folder.Write("plain.txt", "1|x\n"),
                _folder.Write("us.csv", "day,sum\n01/31/2025,\"1,234\"\n"),
                _folder.Write("unclear.csv", "day\n03/04/2025\n"),
                _folder.Write("lake/year=2025/a.json", """[{"any":1,"at":"2025-01-31"},{"any":"x"}]"""),
            ]
        );

        Assert.Equal([0L, 1L, "x"], Values(read[0][0]));
        Assert.Equal([1L, "x"], Values(read[1][0]));
        Assert.Equal([new DateOnly(2025, 1, 31), 1234L], Values(read[2][0]));
        Assert.Equal(["03/04/2025"], Values(read[3][0]));
        Assert.Equal([new DateOnly(2025, 1, 31), 2025L], Values(read[4][0]).Skip(1));
    }

    [Theory]
    [InlineData("a.json", " [1]", "Json")]
    [InlineData("a.json", "{}\n{}", "Jsonl")]
    [InlineData("a.json", "// A comment\n[1]", "Json")]
    [InlineData("a.txt", "a,b", "Csv")]
    [InlineData("a.csv", "[a],b", "Csv")]
    public void TheFormat_IsToldFromTheNameAndTheContent(string name, string text, string format)
    {
        using DataInput input = Input(_folder.Write(name, text));
        Assert.Equal(format, input.Format.ToString());
    }

    [Fact]
    public void TheTool_PrintsRecordsAndRows_OrSaysWhatIsWrong()
    {
        string csv = _folder.Write("orders.csv", "Order No.;Day;Price\n1;31.01.2025;2,50\n2;13.02.2025;\n3;14.02.2025;1\n4\n");
        _context.Range(0, 100).Select(n => new { Id = n, Tags = new[] { "a" } }).WriteParquet(_folder["ids/"]);

        Assert.Equal((0, "Id  Tags\n--  ----\n 0  [a]", ""), Run("show", _folder["ids"], "-n", "1"));
        Assert.Matches(
            @"(?s)// 1 of the records.*record Order\(\s+long OrderNo,\s+DateOnly Day,\s+double\? Price\s+\).*""de-DE""",
            Run("schema", csv, "--name", "Order").Output
        );
        Assert.Contains(" 1  2025-01-31    2.5", Run("show", csv, "--culture", "de-DE", "--separator", ";", "-n", "3").Output);
        Assert.Matches("^1 dryad: .*line 5, has 1 cell", Failure("show", csv));
        Assert.Matches("^1 dryad: No file matches", Failure("schema", _folder["none.csv"]));
        Assert.Matches("^2 'xx-nowhere' is not a culture", Failure("schema", csv, "--culture", "xx-nowhere"));

        static string Failure(params string[] arguments) => Run(arguments) is var (code, _, errors) ? $"{code} {errors}" : null;

        static (int Code, string Output, string Errors) Run(params string[] arguments) =>
            ChildProcess.Run(ChildProcess.Dryad(arguments)) is var (code, output, errors) ? (code, output.TrimEnd(), errors) : default;
    }

    private static object Member(object row, string name) => row.GetType().GetProperty(name).GetValue(row);

    private static IEnumerable<object> Values(object row) => row.GetType().GetProperties().Select(property => property.GetValue(row));

    private static DataInput Input(string file) => new(file, format: null, new CsvOptions());

    private IEnumerable<DryadRow> Untyped(string file)
    {
        using DataInput input = Input(file);
        return input.Format switch
        {
            DataFormat.Csv => _context.ReadCsv<DryadRow>(file, input.Csv),
            DataFormat.Jsonl => _context.ReadJsonLines<DryadRow>(file),
            DataFormat.Json => _context.ReadJson<DryadRow>(file),
            DataFormat.Delta => _context.ReadDelta<DryadRow>(file),
            _ => _context.ReadParquet<DryadRow>(file),
        };
    }

    /// <summary>Compiles the code for each file, in a namespace of its own and without a warning, and calls its Read method.</summary>
    private object[][] ReadAll(string[] files)
    {
        IEnumerable<string> sources = files.Select(
            (file, index) =>
            {
                using DataInput input = Input(file);
                return $"namespace File{index};\n{SchemaCommand.Code(input, name: null)}";
            }
        );
        string path = _folder[$"records{Guid.NewGuid():N}.dll"];
        var compilation = CSharpCompilation.Create(
            Path.GetFileNameWithoutExtension(path),
            sources
                .Append("global using System; global using System.Collections.Generic; global using System.Linq;")
                .Select(text => CSharpSyntaxTree.ParseText(text)),
            ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES"))
                .Split(Path.PathSeparator)
                .Select(each => MetadataReference.CreateFromFile(each)),
            new CSharpCompilationOptions(OutputKind.DynamicallyLinkedLibrary, nullableContextOptions: NullableContextOptions.Enable)
        );
        Assert.Empty(compilation.Emit(path).Diagnostics.Where(each => each.Severity >= DiagnosticSeverity.Warning));
        Type[] types = Assembly.LoadFrom(path).GetExportedTypes();
        return
        [
            .. files.Select(
                (_, index) =>
                    types
                        .Where(type => type.Namespace == $"File{index}")
                        .Select(type => type.GetMethod("Read"))
                        .OfType<MethodInfo>()
                        .Select(read => ((IEnumerable<object>)read.Invoke(null, [_context, Type.Missing])).ToArray())
                        .Single()
            ),
        ];
    }
}
