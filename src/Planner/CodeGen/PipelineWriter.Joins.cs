using DryadNet.Jobs;
using DryadNet.Storage;

namespace DryadNet.Planner.CodeGen;

internal sealed partial class PipelineWriter
{
    private void Join(PartitionJoinNode join, Loop loop, CodeWriter run)
    {
        (Binding[] fromLeft, Binding[] fromRight) = (join.BindingsOf(join.Left, demand), join.BindingsOf(join.Right, demand));

        // To a kernel, the right side is always the build side.
        if (join.BuildsLeft)
        {
            (join, fromLeft, fromRight) = (join with { Left = join.Right, Right = join.Left }, fromRight, fromLeft);
        }

        RowLayout left = RowOf(
            join,
            join.Left.Keys.Select(key => key.Column).Concat(fromLeft.Select(binding => binding.From)),
            StoredLayoutOf(join.Left.Input)
        );
        RowLayout right = RowOf(
            join,
            join.Right.Keys.Select(key => key.Column).Concat(fromRight.Select(binding => binding.From)),
            StoredLayoutOf(join.Right.Input)
        );
        (Column Column, string Field)[] columns =
        [
            .. fromLeft.Select(binding => (binding.To, $"Left.{left.Field(binding.From)}")),
            .. fromRight.Select(binding => (binding.To, $"Right.{right.Field(binding.From)}")),
            .. join.Mark is null ? [] : new[] { (join.Mark, nameof(Match<,>.Mark)) },
        ];
        WriteOverRows(
            loop,
            $"ReadOnlySpan<Match<{left.Type}, {right.Type}>> rows",
            "rows",
            columns.Where(output => demand.Needs(loop.Source, output.Column))
        );
        string ops = new OpsWriter(owner, loop.Source).Joining(join, left, right, PairsField(loop.Source));
        string table = Operator(
            "join",
            $"{(join.MergeOrder is null ? "HashJoin" : "MergeJoin")}<{left.Type}, {right.Type}, {ops}>",
            $"new {ops}(this), {owner.Step(loop.Source)}, {loop.Method}"
        );

        string build = owner.NewName("Build");
        CodeWriter code = owner.NewMember();
        using (code.Block($"private void {build}()"))
        {
            Produce(join.Right.Input, Terminal.Into(loop.Source, $"{table}.Right", right) with { TakesBatchesOf = right }, code);
        }

        run.Line(
            join.MergeOrder is not null ? $"{table}.Build({build});"
            : join.IsBroadcast ? $"{table}.Build({SharedName(build)}, {build});"
            : join.Freedom is not null
                ? $"{table}.Build(Context.Inputs[{stage.InputOf[(join.Right.Input, InputKind.Partitioned)]}].IsWhole ? {SharedName(build)} : null, {build});"
            : $"{table}.Build(null, {build});"
        );
        var probing = Terminal.Into(loop.Source, table, left);
        Produce(join.Left.Input, Filtered(join, probing with { TakesBatchesOf = left, Coded = Coded(join, left, probing) }, run), run);
        run.Line($"{table}.Finish();");
    }

    /// <summary>Code for the name under which a stage's attempts share something. The stage's number is not in the code, since it may vary.</summary>
    private string SharedName(string part) => owner.Captured(CapturedValue.Of($"{stage.Id}/{part}", "a shared name"), "");

    private void Filter(KeyFilterNode filter, Scope scope) =>
        scope.Code.Line($"if (!{KeysOf(filter)}.Test.MayHave({AsLong(scope, filter.Key, scope[filter.Key])})) continue;");

    /// <summary>Code for a scan's request, with the bounds of the key filters that come first in its loop.</summary>
    private string Narrowed(string request, ScanNode scan, Loop loop) =>
        loop
            .Steps.TakeWhile(step => step is KeyFilterNode or PositionNode)
            .OfType<KeyFilterNode>()
            .Where(filter => KeyBounds.Supports(filter.Key.Type) && scan.Fields.Contains(filter.Key))
            .Aggregate(
                request,
                (code, filter) =>
                    $"KeyBounds.Narrow<{owner.TypeOf(filter.Key.Type)}>({code}, {scan.Fields.ToList().IndexOf(filter.Key)}, {KeysOf(filter)})"
            );

    private static string AsLong(Scope scope, Column key, string value) =>
        KeyCode.AsInteger(new KeyColumn(key), value)
        ?? $"unchecked((long){new KeyCode(scope, "").Hash([new KeyColumn(key)], _ => value, routes: false)})";

    /// <summary>The field with a filter's <see cref="SentKeys"/>.</summary>
    private string KeysOf(KeyFilterNode filter)
    {
        (RowLayout row, int input) = (LayoutOf(filter.Side.Inputs[0]), WholeInput(filter.Side));
        string field = row.Field(filter.SideKey);
        string Load()
        {
            string bytes = owner.Captured(CapturedValue.Of(filter.MostBytes, "the size of its filter"), filter.Origin),
                key = AsLong(new Scope(owner, new CodeWriter()), filter.SideKey, $"row.{field}");
            string keys =
                $"SentKeys.Of<{row.Type}>(this, {SharedName($"{input}/{field}")}, {input}, {bytes}, (in {row.Type} row) => {key})";
            return filter.Caught is null ? keys : $"EndingOf({WholeInput(filter.Caught)}).HasFailed ? SentKeys.All : {keys}";
        }

        return owner.Shared((input, field, filter.Caught is null), "sent", nameof(SentKeys), Load);
    }

    /// <summary>Has the loop that feeds a join ask its <see cref="KeyFilter"/> first, if the join may have one.</summary>
    private Terminal Filtered(PartitionJoinNode join, Terminal probe, CodeWriter run)
    {
        if (
            join is not ({ IsBroadcast: true } or { Freedom: not null })
            || join.Kind is not (JoinKind.Inner or JoinKind.Semi)
            || join.MergeOrder is not null
            || KeyCode.IntegerPart(join) is not int part
        )
        {
            return probe;
        }

        KeyColumn key = join.Left.Keys[part];
        string filter = owner.Field("filter", nameof(KeyFilter), null);
        run.Line($"{filter} = {probe.Sink}.Filter;");
        return probe with
        {
            TakesBatchesIf = $"!{filter}.HasBits",
            Consume = scope =>
            {
                scope.Code.Line($"if (!{filter}.MayHave({KeyCode.AsInteger(key, scope[key.Column])})) continue;");
                probe.Consume(scope);
            },
        };
    }
}
