using System.Runtime.CompilerServices;
using System.Text;
using DryadNet.Storage.Mapping;
using DryadNet.Vertex;

namespace DryadNet.Storage.Untyped;

/// <summary>Parses the texts of a column as one type of single value. Generated code captures it. Thread-safe.</summary>
internal abstract class TextCells<T>
{
    private static readonly ConditionalWeakTable<RowColumn, TextCells<T>> Known = [];

    public static bool IsScalar { get; } = Types.IsScalar(typeof(T));

    /// <param name="column">For messages.</param>
    /// <param name="rule">The column's rule.</param>
    /// <param name="isStrict">Whether a value must be of the type that the rule suggests, and not just able to fill a member of it.</param>
    public static TextCells<T> For(RowColumn column, TextRule rule, bool isStrict) =>
        isStrict ? Create(column, rule, isStrict)
        : Known.TryGetValue(column, out TextCells<T>? known) ? known
        : Known.GetOrAdd(column, Create(column, rule, isStrict));

    public abstract T Read(ReadOnlySpan<byte> content);

    private static TextCells<T> Create(RowColumn column, TextRule rule, bool isStrict) =>
        Nullable.GetUnderlyingType(typeof(T)) is { } value
            ? Generics.New<TextCells<T>>(typeof(NullableTextCells<>), [value], column, rule, isStrict)
            : new RequiredTextCells<T>(column, rule);
}

internal sealed class RequiredTextCells<T>(RowColumn column, TextRule rule) : TextCells<T>
{
    private readonly bool _isJson = rule is JsonRule;

    [NonSerialized]
    private ValueParser<T>? _parser;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T ReadCell(Utf8Text cell) => !cell.IsNull && TryRead(Content(cell.Bytes), out T value) ? value : Otherwise(cell);

    public override T Read(ReadOnlySpan<byte> content) =>
        TryRead(content, out T value) ? value
        : !rule.Types.IsNull(content) ? throw Misfit(content)
        : default(T) is null ? default!
        : throw column.NullFor(typeof(T));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public ReadOnlySpan<byte> Content(ReadOnlySpan<byte> cell) => _isJson && cell[0] == '"' ? rule.Content(cell) : cell;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool TryRead(ReadOnlySpan<byte> content, out T value) => (_parser ??= rule.Types.Parser<T>()).TryParse(content, out value);

    public DryadException Misfit(ReadOnlySpan<byte> content)
    {
        string text = Encoding.UTF8.GetString(content);
        CsvOptions? csv = rule is CsvRule { Culture: var culture } ? (culture is null ? new() : new() { Culture = culture }) : null;
        return column.Misfit(typeof(T), new FormatException($"It holds {ColumnNames.Quote(text)}. {Misfits.Advice(text, typeof(T), csv)}"));
    }

    public override string ToString() => column.Name;

    [MethodImpl(MethodImplOptions.NoInlining)]
    private T Otherwise(Utf8Text cell) => cell.IsNull ? column.Get<T>(null) : Read(Content(cell.Bytes));
}

internal sealed class NullableTextCells<T>(RowColumn column, TextRule rule, bool isStrict) : TextCells<T?>
    where T : struct
{
    private readonly RequiredTextCells<T> _values = new(column, rule);
    private readonly TextType _suggested = rule.Suggested;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public T? ReadCell(Utf8Text cell) =>
        cell.IsNull ? null
        : _values.TryRead(_values.Content(cell.Bytes), out T value)
        && (!isStrict || TextTypes.PlainlySuggests(_suggested, cell.Bytes) || IsSuggested(cell.Bytes))
            ? value
        : Otherwise(cell);

    public override T? Read(ReadOnlySpan<byte> content) =>
        _values.TryRead(content, out T value) ? value
        : rule.Types.IsNull(content) ? null
        : throw _values.Misfit(content);

    public override string ToString() => column.Name;

    private bool IsSuggested(ReadOnlySpan<byte> cell) =>
        !(rule is JsonRule json && json.IsOnlyText(cell)) && rule.Types.Suggests(rule.Suggested, _values.Content(cell));

    [MethodImpl(MethodImplOptions.NoInlining)]
    private T? Otherwise(Utf8Text cell) =>
        !isStrict ? Read(_values.Content(cell.Bytes))
        : rule.Value((object?)cell.Decode()) is null ? null
        : throw new BeyondSampleException();
}
