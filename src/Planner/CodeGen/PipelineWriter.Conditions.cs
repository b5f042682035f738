namespace DryadNet.Planner.CodeGen;

// The conditions that run ahead of a loop. Each is a method that narrows the batch's selection, and asks only for its own columns.
internal sealed partial class PipelineWriter
{
    /// <summary>For operands that are cheap and safe, <c>&amp;</c> and <c>|</c> cost less than a mispredicted branch.</summary>
    private static Expression WithoutBranches(Expression condition) =>
        condition is BinaryExpression { NodeType: ExpressionType.AndAlso or ExpressionType.OrElse, Method: null } both
        && !Effects.MayThrow(both.Right)
        && !BatchColumns.IsCostly(both.Right)
            ? Expression.MakeBinary(
                both.NodeType == ExpressionType.AndAlso ? ExpressionType.And : ExpressionType.Or,
                WithoutBranches(both.Left),
                WithoutBranches(both.Right)
            )
            : condition;

    /// <summary>Writes the calls of a filter's conditions.</summary>
    private void Narrow(RowNode filter, Expression[] conditions, Batch batch, Scope scope)
    {
        CodeWriter code = scope.Code;
        foreach (Expression condition in conditions)
        {
            Column[] read = [.. condition.FreeColumns().Where(batch.Columns.Contains)];
            string method = WriteCondition(filter, condition, read, batch, scope);
            using (code.Block("if (selection.Count > 0)"))
            {
                string[] vectors = [.. read.Select(_ => owner.NewName("column"))];
                for (int i = 0; i < read.Length; i++)
                {
                    code.Line($"var {vectors[i]} = {batch.Vector(read[i])};");
                }

                string call = $"{method}({string.Join(", ", vectors.Prepend("selection"))});";
                code.Line(
                    Effects.MayThrow(condition)
                        ? $"try {{ {call} }} catch (Exception error) {{ failure = new PostponedFailure(this, error, selection); {call} }}"
                        : call
                );
            }
        }

        Count(filter, "selection.Count", scope);
    }

    /// <summary>Writes the method that narrows a selection by one condition, and returns its name.</summary>
    private string WriteCondition(RowNode filter, Expression condition, Column[] read, Batch batch, Scope outer)
    {
        string method = owner.NewName("Condition");
        CodeWriter code = owner.NewMember();
        Scope scope = outer.CopyFor(code);
        var columns = new BatchColumns(scope, batch.MayBeCoded);
        IEnumerable<string> parameters = read.Select(column => $"ColumnVector<{owner.TypeOf(column.Type)}> {columns.Add(column)}");
        using (code.Block($"private void {method}({string.Join(", ", parameters.Prepend("Selection selection"))})"))
        {
            scope.Node = filter;
            scope.Enter(Effects.MayThrow(condition) ? filter.Origin : null);
            code.Line("var selected = selection.Rows;");
            code.Line("var passing = new Narrowing(selection);");
            code.Line("int j = 0;");
            if (filter is KeyFilterNode sent)
            {
                code.Line($"var keys = {KeysOf(sent)}.Test;");
            }
            else if (read is [var first, ..] && LaneCode.Supports(condition, first.Type))
            {
                WriteLanes(condition, read, columns, scope);
            }

            WriteRowTests(filter, condition, read, columns, scope);
            code.Line("passing.Finish(selection);");
        }

        return method;
    }

    /// <summary>Writes the loop that tests the selected rows from <c>j</c> on, one at a time. For a key filter, the condition is the key.</summary>
    private static void WriteRowTests(RowNode filter, Expression condition, Column[] read, BatchColumns columns, Scope scope)
    {
        CodeWriter code = scope.Code;
        Expression value = columns.Remembering(WithoutBranches(condition));
        using (code.Block("for (; j < selected.Length; j++)"))
        {
            code.Line("int i = selected[j];");
            if (Effects.MayThrow(condition))
            {
                code.Line("SourceRow = i;");
            }

            Array.ForEach(read, column => scope.Declare(column, $"{columns[column]}[i]"));
            columns.DeclareCodes();
            string test = scope.Write(value, filter.Origin, notesStep: false);
            code.Line($"passing.Note(i, {(filter is KeyFilterNode sent ? $"keys.MayHave({AsLong(scope, sent.Key, test)})" : test)});");
        }
    }

    /// <summary>Writes the loop that tests whole vectors of rows, and leaves <c>j</c> at the first row that it has not tested.</summary>
    private static void WriteLanes(Expression condition, Column[] read, BatchColumns columns, Scope scope)
    {
        CodeWriter code = scope.Code;
        var lanes = new LaneCode(scope, columns, read[0].Type);
        string areFlat = string.Join(" && ", read.Select(column => $"{columns[column]}.Dictionary is null")),
            width = $"{LaneCode.Vector}<{lanes.Lane}>.Count";
        using (code.Block($"if ({LaneCode.Vector}.IsHardwareAccelerated && selection.IsDense && {areFlat})"))
        {
            string passes = lanes.Write(condition);
            code.Line($"for (; j + {width} <= selected.Length; j += {width}) passing.Note<{lanes.Lane}>(j, {passes});");
        }
    }
}
