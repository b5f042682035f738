namespace DryadNet.Planner.CodeGen;

/// <summary>Writes the structs through which a kernel reaches a plan's keys and aggregates. Being structs, they are inlined into it.</summary>
/// <param name="owner">The stage's class.</param>
/// <param name="served">The node of the stage that the structs are for.</param>
internal sealed class OpsWriter(ClassWriter owner, PlanNode served)
{
    /// <summary>Adds a row to the states of an entry, or in a final phase merges the row's states into them.</summary>
    public static void WriteUpdates(Scope scope, PartitionAggregateNode aggregate, RowLayout entryLayout, string entry)
    {
        CodeWriter code = scope.Code;
        foreach (Aggregation aggregation in aggregate.Aggregations.Where(aggregation => entryLayout.Columns.Contains(aggregation.State)))
        {
            string slot = $"{entry}.{entryLayout.Field(aggregation.State)}",
                state = aggregation.IsGuarded ? $"{slot}.State" : slot;
            bool merges = aggregate.Phase == AggregatePhase.Final;
            string? incoming = merges ? scope[aggregation.State] : null;
            string?[] conditions =
            [
                aggregation.IsGuarded ? $"{slot}.Error is null" : null,
                aggregation.DecidedAfter is { } rows ? $"!{state}.{(rows == 1 ? "Has" : "HasMore")}" : null,
            ];
            var blocks = new Stack<IDisposable>();
            blocks.Push(
                code.Block(
                    conditions.OfType<string>().ToArray() is [_, ..] open
                        ? $"if ({string.Join(" && ", open)})"
                        : $"// {aggregation.State.Name}"
                )
            );
            if (aggregation.IsGuarded)
            {
                blocks.Push(code.Block("try"));
            }

            Update update = merges ? aggregation.Merge! : aggregation.Add;
            if (update.Expressions.Any(value => value.FreeColumns().Contains(aggregation.Self)))
            {
                if (merges)
                {
                    scope.Declare(aggregation.Other, aggregation.IsGuarded ? $"{incoming}.State" : incoming!);
                }

                scope.Declare(aggregation.Self, state);
            }
            else if (merges)
            {
                scope[aggregation.Other] = aggregation.IsGuarded ? $"{incoming}.State" : incoming!;
            }

            foreach (RowNode step in merges ? [] : aggregation.Steps)
            {
                string value = scope.Write(step.Expressions.Single(), aggregation.Origin);
                if (step is ComputeNode compute)
                {
                    scope.Declare(compute.Column, value);
                }
                else
                {
                    blocks.Push(code.Block($"if ({value})"));
                }
            }

            if (update.Condition is not null)
            {
                blocks.Push(code.Block($"if ({scope.Write(update.Condition, aggregation.Origin)})"));
            }

            code.Line(
                $"{state}.{update.Method}({string.Join(", ", update.Arguments.Select(argument => scope.Write(argument, aggregation.Origin)))});"
            );
            while (blocks.Count > 1)
            {
                blocks.Pop().Dispose();
            }

            if (aggregation.IsGuarded)
            {
                code.Line(
                    $"catch (Exception error) when (error is not (DryadNet.DryadException or OperationCanceledException)) {{ {slot}.Error = DryadNet.Jobs.Failure.From(error); }}"
                );
                code.Line(merges ? $"{slot}.Error ??= {incoming}.Error;" : "");
            }

            blocks.Pop().Dispose();
        }

        // An aggregate's lambda may belong to a later operator, which must not be charged for finding the next row's group.
        if (scope.Owner.Assembly.IsProfiled && scope.LastSite is { } last && last.Origin != scope.Node!.Origin && scope.IsInKernel)
        {
            scope.Enter(scope.Node.Origin);
        }
    }

    public string Aggregation(PartitionAggregateNode aggregate, RowLayout row, RowLayout entry) =>
        Struct(
            "Aggregation",
            $"IAggregation<{row.Type}, {entry.Type}>",
            code =>
            {
                IReadOnlyList<KeyColumn> keys = aggregate.Keys;
                if (keys is [var only] && KeyCode.AsInteger(only, "") is not null)
                {
                    code.Line("public static bool HasIntegerKey => true;");
                    IntegerKey(code, "KeyOf", only, row);
                    IntegerKey(code, "KeyOfEntry", only, entry);
                }

                Method(
                    code,
                    $"ulong Hash(in {row.Type} row)",
                    scope => code.Line($"return {Keys(scope, aggregate).Hash(keys, column => $"row.{row.Field(column)}", routes: false)};")
                );
                Method(
                    code,
                    $"bool Matches(in {entry.Type} entry, in {row.Type} row)",
                    scope =>
                        code.Line(
                            $"return {Keys(scope, aggregate).Equal(keys, i => $"entry.{entry.Field(keys[i].Column)}", i => $"row.{row.Field(keys[i].Column)}")};"
                        )
                );
                if (aggregate.Runs is { } runs)
                {
                    Method(
                        code,
                        $"int CompareRun(in {entry.Type} entry, in {row.Type} row)",
                        scope =>
                            Keys(scope, aggregate)
                                .ReturnOrder(runs, column => $"entry.{entry.Field(column)}", column => $"row.{row.Field(column)}")
                    );
                }

                code.Line(
                    $"public bool InRun(in {entry.Type} entry, in {row.Type} row) => {(aggregate.Runs is null ? "false" : "CompareRun(in entry, in row) == 0")};"
                );
                Method(
                    code,
                    $"void Start(ref {entry.Type} entry, in {row.Type} row)",
                    _ =>
                    {
                        foreach (Column column in entry.Columns.Except(aggregate.Aggregations.Select(aggregation => aggregation.State)))
                        {
                            code.Line($"entry.{entry.Field(column)} = row.{row.Field(column)};");
                        }
                    }
                );
                Method(
                    code,
                    $"void Add(ref {entry.Type} entry, in {row.Type} row)",
                    scope =>
                    {
                        scope.Load(
                            row,
                            "row",
                            aggregate
                                .Aggregations.Where(aggregation => entry.Columns.Contains(aggregation.State))
                                .SelectMany(aggregate.ReadsFor)
                                .Distinct()
                        );
                        WriteUpdates(scope, aggregate, entry, "entry");
                        KeepFirstRow(code, aggregate, row, entry);
                    }
                );
            }
        );

    public string Ordering(IReadOnlyList<SortKey> keys, RowLayout row, PlanNode node) =>
        Struct(
            "Ordering",
            $"IOrdering<{row.Type}>",
            code =>
            {
                code.Line($"public bool PrefixDecides => {(KeyCode.PrefixDecides(keys) ? "true" : "false")};");
                Method(
                    code,
                    $"ulong Prefix(in {row.Type} row)",
                    scope => code.Line($"return {Keys(scope, node).Prefix(keys[0], $"row.{row.Field(keys[0].Column)}")};")
                );
                Method(
                    code,
                    $"ulong Prefix(in {row.Type} row, int key, int offset)",
                    scope =>
                        code.Line(
                            $"return {ByKey(keys, i => Keys(scope, node).Prefix(keys[i], $"row.{row.Field(keys[i].Column)}", "offset"))};"
                        )
                );
                code.Line(
                    $"public Tie TieOf(int key, ulong prefix) => {ByKey(keys, i => KeyCode.TieOf(keys[i], i == keys.Count - 1, "prefix"))};"
                );
                code.Line(
                    $"public Tie TieOfSame(int key, in {row.Type} left, in {row.Type} right) => {ByKey(keys, i => KeyCode.TieOfSame(keys[i], i == keys.Count - 1, row.Field(keys[i].Column)))};"
                );
                Method(
                    code,
                    $"int Compare(in {row.Type} left, in {row.Type} right)",
                    scope =>
                        Keys(scope, node).ReturnOrder(keys, column => $"left.{row.Field(column)}", column => $"right.{row.Field(column)}")
                );
            }
        );

    private static string ByKey(IReadOnlyList<SortKey> keys, Func<int, string> code) =>
        $"key switch {{ {string.Join(", ", keys.Select((_, i) => $"{(i < keys.Count - 1 ? i : "_")} => {code(i)}"))} }}";

    public string Joining(PartitionJoinNode join, RowLayout left, RowLayout right, string? pairsField) =>
        Struct(
            "Joining",
            $"IJoining<{left.Type}, {right.Type}>",
            code =>
            {
                code.Line($"public static JoinKind Kind => JoinKind.{join.Kind};");
                if (join is { BuildsLeft: true, Kind: not JoinKind.Full })
                {
                    code.Line("public static bool IsMirrored => true;");
                }

                if (KeyCode.IntegerPart(join) is int part)
                {
                    code.Line("public static bool HasIntegerKey => true;");
                    code.Line($"public static bool IntegerIsWholeKey => {(join.Left.Keys.Count == 1 ? "true" : "false")};");
                    IntegerKey(code, "KeyOfLeft", join.Left.Keys[part], left);
                    IntegerKey(code, "KeyOfRight", join.Right.Keys[part], right);
                }

                Method(
                    code,
                    $"ulong HashLeft(in {left.Type} row)",
                    scope =>
                        code.Line($"return {Keys(scope, join).Hash(join.Left.Keys, column => $"row.{left.Field(column)}", routes: false)};")
                );
                Method(
                    code,
                    $"ulong HashRight(in {right.Type} row)",
                    scope =>
                        code.Line(
                            $"return {Keys(scope, join).Hash(join.Right.Keys, column => $"row.{right.Field(column)}", routes: false)};"
                        )
                );
                Method(
                    code,
                    $"bool Matches(in {left.Type} left, in {right.Type} right)",
                    scope => WriteMatches(scope, join, left, right, pairsField)
                );
                if (join.MergeOrder is null)
                {
                    code.Line($"public int Compare(in {left.Type} left, in {right.Type} right) => 0;");
                    return;
                }

                Method(
                    code,
                    $"int Compare(in {left.Type} left, in {right.Type} right)",
                    scope =>
                        Keys(scope, join)
                            .ReturnOrder(
                                join.MergeOrder,
                                column => $"left.{left.Field(column)}",
                                column => $"right.{right.Field(Placement.Partner(join.Left, join.Right, column)!)}"
                            )
                );
            }
        );

    public string Router(ExchangeNode exchange, RowLayout row) =>
        Struct(
            "Router",
            $"{(exchange.Destination is HashShuffle ? "IKeyRouter" : "IRouter")}<{row.Type}>",
            code =>
            {
                code.Line("public void StartPartition(int partition) { }");
                if (exchange.Destination is HashShuffle { Keys: var keys })
                {
                    string values = string.Join(", ", keys.Select(key => $"row.{row.Field(key.Column)}"));
                    code.Line($"public object[] KeyOf(in {row.Type} row) => new object[] {{ {values} }};");
                }

                Method(
                    code,
                    $"int Route(in {row.Type} row, int buckets)",
                    scope =>
                    {
                        if (exchange.Destination is HashShuffle hash)
                        {
                            code.Line(
                                $"return StableHash.Partition({Keys(scope, exchange).Hash(hash.Keys, column => $"row.{row.Field(column)}", routes: true)}, buckets);"
                            );
                            return;
                        }

                        Expression bucket = ((DirectedShuffle)exchange.Destination).Bucket;
                        scope.Load(row, "row", bucket.FreeColumns());
                        code.Line($"return {scope.Write(bucket, null)};");
                    }
                );
            }
        );

    private static void WriteMatches(Scope scope, PartitionJoinNode join, RowLayout left, RowLayout right, string? pairsField)
    {
        string OfLeft(Column column) => $"left.{left.Field(column)}";
        string OfRight(Column column) => $"right.{right.Field(column)}";
        string equal = Keys(scope, join)
            .Equal(join.Left.Keys, i => OfRight(join.Right.Keys[i].Column), i => OfLeft(join.Left.Keys[i].Column));
        if (join.Residual is null)
        {
            scope.Code.Line($"return {equal};");
            return;
        }

        scope.Code.Line($"if (!({equal})) return false;");
        if (pairsField is not null)
        {
            scope.Code.Line($"program.{pairsField}++;");
        }

        foreach (Column column in join.Residual.FreeColumns())
        {
            scope.Declare(column, join.Left.SourceOf(column) is { } own ? OfLeft(own) : OfRight(join.Right.SourceOf(column)!));
        }

        scope.Code.Line($"return {scope.Write(join.Residual, join.Origin)};");
    }

    /// <summary>Where rows come in any order, an entry takes the values of each row that precedes its own.</summary>
    private static void KeepFirstRow(CodeWriter code, PartitionAggregateNode aggregate, RowLayout row, RowLayout entry)
    {
        if (aggregate.IsInOrder || aggregate.Positions.Count == 0)
        {
            return;
        }

        string precedes = "";
        foreach (Column position in aggregate.Positions.Reverse())
        {
            (string theirs, string own) = ($"row.{row.Field(position)}", $"entry.{entry.Field(position)}");
            precedes = precedes.Length == 0 ? $"{theirs} < {own}" : $"{theirs} < {own} || ({theirs} == {own} && ({precedes}))";
        }

        using (code.Block($"if ({precedes})"))
        {
            IEnumerable<Column> same = aggregate.Keys.Where(key => key.EqualMeansIdentical).Select(key => key.Column);
            foreach (Column column in entry.Columns.Except(aggregate.Aggregations.Select(aggregation => aggregation.State)).Except(same))
            {
                code.Line($"entry.{entry.Field(column)} = row.{row.Field(column)};");
            }
        }
    }

    private static KeyCode Keys(Scope scope, PlanNode node) => new(scope, node.Origin);

    private static void IntegerKey(CodeWriter code, string name, KeyColumn key, RowLayout row) =>
        code.Line($"public static long {name}(in {row.Type} row) => {KeyCode.AsInteger(key, $"row.{row.Field(key.Column)}")};");

    public string Struct(string stem, string contract, Action<CodeWriter> members)
    {
        string name = owner.NewName(stem);
        CodeWriter code = owner.NewMember();
        using (code.Block($"internal readonly struct {name}({ClassWriter.Self} stage) : {contract}"))
        {
            code.Line($"private readonly {ClassWriter.Self} _stage = stage;");
            members(code);
        }

        return name;
    }

    public void Method(CodeWriter code, string signature, Action<Scope> body)
    {
        code.Line(ClassWriter.Inline);
        using (code.Block($"public {signature}"))
        {
            code.Line("var program = _stage;");
            body(new Scope(owner, code, "program") { Node = served });
        }
    }
}
