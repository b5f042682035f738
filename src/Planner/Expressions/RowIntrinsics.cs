using System.Diagnostics.CodeAnalysis;
using DryadNet.Storage.Mapping;
using DryadNet.Storage.Untyped;

namespace DryadNet.Planner.Expressions;

/// <summary>
/// Reads the columns of an untyped row whose names are constant for the job, so that the row is never made. The shape of such a row is a
/// call of <see cref="DryadRow.Of"/> with a shape for each cell.
/// <code>
/// query:   ReadParquet&lt;DryadRow&gt;(path).Where(r => r.Get&lt;long&gt;(name) > 5), with name = "qty"
/// before:  DryadRow.Of([id, qty], { id, qty }).Get&lt;long&gt;(name) > 5
/// after:   qty > 5
/// </code>
/// </summary>
internal static class RowIntrinsics
{
    public static bool IsRow(Expression value, [NotNullWhen(true)] out RowColumns? columns, out Expression[] cells)
    {
        (columns, cells) =
            value is MethodCallExpression { Arguments: [CapturedValue { Value: RowColumns known }, NewArrayExpression array] } call
            && call.Method == RowSource.OfCells
                ? (
                    known,
                    [
                        .. array.Expressions.Select(cell =>
                            cell is UnaryExpression { NodeType: ExpressionType.Convert } boxed ? boxed.Operand : cell
                        ),
                    ]
                )
                : ((RowColumns?)null, Array.Empty<Expression>());
        return columns is not null;
    }

    /// <summary>The same row over other cells.</summary>
    public static Expression WithCells(Expression row, IEnumerable<Expression> cells) =>
        RowSource.Row(((MethodCallExpression)row).Arguments[0], cells);

    /// <summary>The cells of rows that have the same columns, or null. As keys, the rows must be equal just when their cells are.</summary>
    public static Expression[][]? CellsToAlign(Expression[] rows, bool areKeys)
    {
        if (
            !IsRow(rows[0], out RowColumns? first, out Expression[] model)
            || (areKeys && !(first is { IsOpen: false, Count: > 0 } && first.All.All(IsKey)))
        )
        {
            return null;
        }

        Expression[]?[] all = Array.ConvertAll(
            rows,
            row => IsRow(row, out RowColumns? columns, out Expression[] cells) && IsLikeFirst(columns, cells) ? cells : null
        );
        return all.Contains(null) ? null : [.. all.OfType<Expression[]>()];

        bool IsLikeFirst(RowColumns columns, Expression[] cells) =>
            (areKeys ? first.All.Select(KeyOf).SequenceEqual(columns.All.Select(KeyOf)) : first.Equals(columns))
            && cells.Select(cell => cell.Type).SequenceEqual(model.Select(cell => cell.Type));

        static bool IsKey(RowColumn column) =>
            column.Rule is TextRule { IsCanonical: true } or CsvRule { Suggested: TextType.String }
            || (column is { Rule: ValueRule, Type.Scalar: { } type } && Effects.IsBuiltIn(type));
    }

    /// <summary>Whether the node reads a row, or stands for that. Such calls depend on nothing but their arguments.</summary>
    public static bool IsPure(MethodCallExpression call) =>
        (
            call.Method.DeclaringType == typeof(DryadRow)
            && call.Method.Name is not (nameof(GetHashCode) or nameof(Equals) or nameof(ToString))
        )
        || call.Method.DeclaringType == typeof(RowCells)
        || call.Method.DeclaringType == typeof(JsonRule)
        || call.Method.DeclaringType == typeof(TextRule)
        || (call.Method.Name == nameof(RequiredTextCells<>.ReadCell) && call.Method.Module == RowSource.OfCells.Module);

    /// <summary>The value that a call gives as it is, if it gives one at all: what is not null, or a whole number that fits.</summary>
    public static Expression? Kept(Expression node) =>
        node is MethodCallExpression { Arguments: [var value, _] } call
        && call.Method.DeclaringType == typeof(RowCells)
        && (
            call.Method.Name == nameof(RowCells.Required)
            || (
                call.Method.Name is nameof(RowCells.Converted) or nameof(RowCells.ConvertedOrNull)
                && call.Method.GetGenericArguments().All(Types.IsInteger)
            )
        )
            ? value
            : null;

    /// <param name="node">Any node.</param>
    /// <param name="mayUseTexts">False inside a lambda, which may run after the batch that a text points into has gone.</param>
    public static Expression? Lower(Expression node, bool mayUseTexts)
    {
        if (
            node is not MethodCallExpression { Object: { } owner, Arguments: [var first, ..] } call
            || call.Method.DeclaringType != typeof(DryadRow)
        )
        {
            return null;
        }

        if (Shapes.IsOptional(owner, out Column? has, out Expression? present))
        {
            return Lower(call.Update(present, call.Arguments), mayUseTexts) is { } value
                ? Expression.Condition(has, value, call.Update(Expression.Default(owner.Type), call.Arguments))
                : null;
        }

        if (!IsRow(owner, out RowColumns? columns, out Expression[] cells))
        {
            return null;
        }

        return (call.Method.Name, Constant(first)) switch
        {
            (nameof(DryadRow.Pick), IReadOnlyList<string> names) => Pick(columns, cells, names, mayUseTexts),
            (nameof(DryadRow.HasAtMost), _) when columns.IsOpen => Cells(
                nameof(RowCells.AreNoOthers),
                null,
                TextOf(cells[^1], mayUseTexts).IsNotNull()
            ),
            (nameof(DryadRow.Written), string name) when columns.IndexOf(name) is >= 0 and int index => Written(
                call,
                columns[index],
                cells[index],
                mayUseTexts
            ),
            (nameof(DryadRow.Get) or "get_Item", string name) when IndexOf(columns, name) is >= 0 and int index => Read(
                call.Type,
                columns[index],
                cells[index],
                mayUseTexts
            ),
            _ => null,
        };
    }

    private static (string, CellRule) KeyOf(RowColumn column) => (column.Name, column.Rule);

    private static Expression Cells(string method, Type[]? types, params Expression[] arguments) =>
        Trees.Call(typeof(RowCells), method, types, arguments);

    /// <summary>A row of open columns may have a property that is a closer match than any of them.</summary>
    private static int IndexOf(RowColumns columns, string? name) =>
        name is null ? -1
        : columns.IsOpen ? columns.IndexOf(name)
        : columns.Find(name);

    /// <summary>An argument that no row has a say in, such as <c>name</c> or <c>names[0]</c>. Null for any other.</summary>
    private static object? Constant(Expression argument)
    {
        if (
            argument.FreeColumns().Count > 0
            || argument.Contains(node => node is Leaf and not CapturedValue)
            || Effects.MayAct(argument)
            || argument.Contains(IsRandom)
        )
        {
            return null;
        }

        try
        {
            return CapturedValue.Evaluate(argument);
        }
        catch (SystemException)
        {
            return null;
        }

        static bool IsRandom(Expression node) =>
            node.Type == typeof(Guid)
            || node is MemberExpression { Expression: null }
            || node is MethodCallExpression { Method.Name: "Shuffle" };
    }

    private static Expression TextOf(Expression cell, bool mayUseTexts) =>
        mayUseTexts && TextIntrinsics.IsDecode(cell, out Expression? text) ? text : cell;

    private static MethodCallExpression? Pick(RowColumns columns, Expression[] cells, IReadOnlyList<string> names, bool mayUseTexts)
    {
        int[] found = [.. names.Select(name => IndexOf(columns, name))];
        if (found.Any(index => index < 0) || found.Distinct().Count() < found.Length)
        {
            return null;
        }

        return RowSource.Row(CapturedValue.Of(columns.Pick(names).Columns, $"[{string.Join(", ", names)}]"), found.Select(Canonical));

        Expression Canonical(int index)
        {
            (RowColumn column, Expression cell) = (columns[index], cells[index]);
            if (
                column.Rule is not TextRule { CanBeCanonical: true, IsCanonical: false } rule
                || rule is CsvRule { Suggested: TextType.String }
            )
            {
                return cell;
            }

            Expression text = TextOf(cell, mayUseTexts);
            return text == cell
                ? Cells(nameof(RowCells.Canonical), null, cell, CapturedValue.Of(column, column.Name))
                : TextIntrinsics.Decode(
                    Expression.Call(CapturedValue.Of(rule, column.Name), nameof(TextRule.CanonicalText), null, text, StageValue.Texts),
                    isSlice: false
                );
        }
    }

    private static Expression Written(MethodCallExpression call, RowColumn column, Expression cell, bool mayUseTexts)
    {
        bool isStrict = call.Arguments[1] is ConstantExpression { Value: true };
        Expression text = TextOf(cell, mayUseTexts);
        return column.Rule is not TextRule rule || (call.Type == typeof(string) && rule.Suggested == TextType.String)
                ? Read(call.Type, column, cell, mayUseTexts)
            : call.Type.IsValueType && text != cell ? Parsed(call.Type, column, rule, text, isStrict)
            : Cells(
                nameof(RowCells.Written),
                [call.Type],
                cell.As(typeof(object)),
                CapturedValue.Of(column, column.Name),
                call.Arguments[1]
            );
    }

    private static Expression Read(Type wanted, RowColumn column, Expression cell, bool mayUseTexts)
    {
        Expression text = TextOf(cell, mayUseTexts);
        Expression? value = column.Rule switch
        {
            ValueRule when !column.IsNested => Typed(wanted, column, cell),
            CsvRule csv when wanted == typeof(string) || (wanted == typeof(object) && csv.Suggested == TextType.String) => cell.As(wanted),
            JsonRule when wanted == typeof(string) && text != cell => TextIntrinsics.Decode(
                Trees.Call(typeof(JsonRule), nameof(JsonRule.Unquote), null, text, StageValue.Texts),
                isSlice: false
            ),
            TextRule rule when text != cell && wanted != typeof(string) && Types.IsScalar(wanted) => Parsed(
                wanted,
                column,
                rule,
                text,
                isStrict: false
            ),
            _ => null,
        };
        return value ?? Cells(nameof(RowCells.Get), [wanted], cell.As(typeof(object)), CapturedValue.Of(column, column.Name));
    }

    private static MethodCallExpression Parsed(Type wanted, RowColumn column, TextRule rule, Expression text, bool isStrict)
    {
        object reader = Generics.Call(
            typeof(TextCells<>).MakeGenericType(wanted).GetMethod(nameof(TextCells<>.For))!,
            column,
            rule,
            isStrict
        )!;
        return Expression.Call(new CapturedValue(reader, reader.GetType(), column.Name), nameof(RequiredTextCells<>.ReadCell), null, text);
    }

    /// <summary>Null if the field's type has no conversion of its own to the wanted one.</summary>
    private static Expression? Typed(Type wanted, RowColumn column, Expression field)
    {
        (Type from, Type to) = (Nullable.GetUnderlyingType(field.Type) ?? field.Type, Nullable.GetUnderlyingType(wanted) ?? wanted);
        if (wanted == field.Type || wanted == typeof(object))
        {
            return field.As(wanted);
        }

        if (!from.IsValueType || !to.IsValueType || !RowCells.Converts(from, to))
        {
            return null;
        }

        var name = CapturedValue.Of(column, column.Name);
        field = field.Type != from && wanted == to ? Cells(nameof(RowCells.Required), [from], field, name) : field;
        bool widens =
            (from == typeof(int) && (to == typeof(long) || to == typeof(double)))
            || ((from == typeof(long) || from == typeof(float)) && to == typeof(double));
        return (
            from == to || widens
                ? field
                : Cells(field.Type == from ? nameof(RowCells.Converted) : nameof(RowCells.ConvertedOrNull), [from, to], field, name)
        ).As(wanted);
    }
}
