using System.Runtime.CompilerServices;

namespace DryadNet.Planner.CodeGen;

/// <summary>What the classes of one vertex assembly share: names of types, row structs, and the slots of captured values.</summary>
internal sealed class AssemblyWriter
{
    private readonly Dictionary<TreeKey, string> _rows = [];
    private readonly Dictionary<string, string> _classes = [];
    private readonly Dictionary<CapturedValue, int> _slots = [];
    private readonly CodeWriter _rowCode = new();
    private readonly System.Text.StringBuilder _classCode = new();

    public TypeNames Names { get; } = new();

    /// <summary>The names of the job's sources and outputs. They hold paths and counts, so they are captured values too.</summary>
    public HashSet<string> Locations { get; init; } = [];

    /// <summary>Whether loops count their rows, and store their site where only the profiler needs it.</summary>
    public bool IsProfiled { get; init; }

    public int ClassCount => _classes.Count;

    /// <summary>The captured values by slot, each with the first operator that uses it.</summary>
    public List<(CapturedValue Value, string Origin)> Captures { get; } = [];

    /// <summary>The types that rows hold, each with the first operator that makes one.</summary>
    public Dictionary<Type, string> ColumnTypes { get; } = [];

    public int SlotOf(CapturedValue value, string origin)
    {
        if (_slots.TryAdd(value, Captures.Count))
        {
            Captures.Add((value, origin));
        }

        return _slots[value];
    }

    /// <summary>The struct whose field Fi holds column i. Its layout depends only on the columns' types, so another job can read a table of them.</summary>
    public RowLayout Row(IReadOnlyList<Column> columns, string origin)
    {
        var types = new TreeKey([.. columns.Select(column => column.Type)]);
        if (!_rows.TryGetValue(types, out string? name))
        {
            _rows[types] = name = $"Row{_rows.Count}";
            WriteRow(name, columns);
            foreach (Column column in columns)
            {
                ColumnTypes.TryAdd(column.Type, origin);
            }
        }

        return new RowLayout(name, columns);
    }

    /// <summary>Adds a class and returns its full name. <paramref name="code"/> calls it <see cref="ClassWriter.Self"/>; equal ones are added once.</summary>
    public string Add(string name, string code)
    {
        if (_classes.TryAdd(code, name))
        {
            _classCode.Append(code.Replace(ClassWriter.Self, name, StringComparison.Ordinal)).Append('\n');
        }

        return $"DryadNet.Generated.{_classes[code]}";
    }

    public override string ToString() => $"{Names.Prologue()}\n{_classCode}{_rowCode}";

    private static int Alignment(Type type) => RuntimeHelpers.SizeOf(type.TypeHandle) is var size ? Math.Min(size & -size, 8) : 0;

    private void WriteRow(string name, IReadOnlyList<Column> columns)
    {
        _rowCode.Line("[System.Runtime.InteropServices.StructLayout(System.Runtime.InteropServices.LayoutKind.Sequential, Pack = 1)]");
        using (_rowCode.Block($"internal struct {name} : IRow<{name}>"))
        {
            int[] fields = [.. Enumerable.Range(0, columns.Count)];
            foreach (int i in fields.OrderByDescending(i => Alignment(columns[i].Type)))
            {
                _rowCode.Line($"public {Names.Of(columns[i].Type)} F{i};");
            }

            int[] texts = Array.FindAll(fields, i => columns[i].Type == typeof(Utf8Text));
            if (texts.Length > 0)
            {
                string choices = string.Concat(texts[..^1].Select((field, i) => $"index == {i} ? ref row.F{field} : ref "));
                _rowCode.Line($"public static int TextCount => {texts.Length};");
                _rowCode.Line(
                    $"{ClassWriter.Inline} public static ref Utf8Text TextAt(ref {name} row, int index) => ref {choices}row.F{texts[^1]};"
                );
            }
        }

        _rowCode.Line();
    }
}

/// <summary>A row struct, and the columns that it holds at one place in the plan.</summary>
internal sealed record RowLayout(string Type, IReadOnlyList<Column> Columns, bool IsCell = false)
{
    public string Field(int index) => IsCell ? "Value" : $"F{index}";

    public string Field(Column column) =>
        Field(
            Columns.ToList().IndexOf(column) is >= 0 and var index
                ? index
                : throw new InvalidOperationException($"The row has no column {column}.")
        );
}
