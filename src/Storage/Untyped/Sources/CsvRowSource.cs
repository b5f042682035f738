using System.Text;
using DryadNet.Storage.Csv;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Untyped rows of CSV. Every file's header is read, and the first rows of a few files suggest the types.</summary>
internal sealed record CsvRowSource : FileRowSource
{
    private readonly CsvOptions _options;
    private readonly int _codePage;

    public CsvRowSource(string uri, CsvOptions options)
        : base(uri)
    {
        CsvSink.Validate(options);
        (_options, _codePage) = (options with { Encoding = null }, TextInput.CodePageOf(options.Encoding));
    }

    protected override bool CanReject => true;

    private static RecordMap Cells => RecordMap.Of(typeof(string[]));

    /// <summary>Null for an empty file.</summary>
    public CsvLayout? LayoutOf(InputFile file)
    {
        using var input = new CsvInput(file.OpenRaw(), _codePage, () => 0);
        return Header(input, file);
    }

    protected override DataSource Typed(Type element) =>
        Generics.New<DataSource>(typeof(CsvSource<>), [element], Uri, _options with { Encoding = TextInput.EncodingOf(_codePage) });

    protected override SourceColumns Survey(IReadOnlyList<InputFile> files, long rows, VertexContext context)
    {
        List<string> names = [];
        (InputFile File, int[] Places)[] tables =
        [
            .. files
                .Zip(OfEach(files, LayoutOf, context))
                .Where(each => each.Second is not null)
                .Select(each => (each.First, Unite(names, each.Second!.Names))),
        ];
        var rule = new CsvRule(TextType.String, _options.ChosenCulture, _options.ChosenNullValues);
        TextSample[] samples = [.. names.Select(_ => new TextSample(rule.Types))];
        foreach (int[] places in tables.Select(table => table.Places).Where(places => places.Length < names.Count))
        {
            Enumerable.Range(0, names.Count).Except(places).ToList().ForEach(column => samples[column].AddAbsent());
        }

        // Small files are all looked at, and a column that few files have is looked at in one of them.
        var progress = new SampleProgress(rows, tables.Length);
        foreach ((InputFile file, int[] places) in progress.Choose(tables, tables.DistinctBy(table => string.Join(',', table.Places))))
        {
            progress.Read(() => Sample(file, Array.ConvertAll(places, place => samples[place]), progress, context));
        }

        return progress.Report(
            names.Zip(
                samples,
                (name, sample) =>
                    new RowColumn(name, rule with { Suggested = sample.Suggested })
                    {
                        Type = sample.Type,
                        IsSure = progress.IsComplete || sample.Suggested == TextType.String,
                    }
            ),
            mayHaveOthers: false
        );
    }

    private CsvLayout? Header(CsvInput input, InputFile file) =>
        new CsvHeader(input, Cells, new FolderColumns(Cells, file), _options, _codePage) { IsUntyped = true }.Read();

    private void Sample(InputFile file, TextSample[] samples, SampleProgress progress, VertexContext context)
    {
        using var input = new CsvInput(file.OpenRaw(), _codePage, () => 0);
        CsvOptions options = _options with { SkipBadRows = true };
        long skipped = context.RowsSkipped;
        using var reader = new CsvReader(input, Header(input, file), Cells, new FolderColumns(Cells, file), options, new([0], []), context);
        while (reader.Read() > 0 && progress.WantsMore())
        {
            foreach (string[] cells in reader.Column<string[]>(0))
            {
                progress.Add(cells.Sum(cell => cell.Length));
                if (cells.Length < samples.Length || cells.Skip(samples.Length).Any(cell => !string.IsNullOrWhiteSpace(cell)))
                {
                    progress.BadRows++;
                    continue;
                }

                for (int column = 0; column < samples.Length; column++)
                {
                    samples[column].Add(Encoding.UTF8.GetBytes(cells[column]));
                }
            }
        }

        progress.BadRows += context.RowsSkipped - skipped;
    }
}
