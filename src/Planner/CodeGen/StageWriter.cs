using DryadNet.Storage;

namespace DryadNet.Planner.CodeGen;

/// <summary>Writes the class of each kind of stage.</summary>
internal sealed class StageWriter(AssemblyWriter assembly, PhysicalStage stage, Demand demand)
{
    private readonly ClassWriter _class = new(assembly);
    private readonly CodeWriter _run = new();

    private ExchangeNode Exchange => (ExchangeNode)stage.Node!;

    private RowLayout Row => PipelineWriter.LayoutOf(Exchange, demand, assembly);

    public static (string Source, string Request) SourceArguments(ClassWriter owner, ScanNode scan, Demand demand) =>
        (
            owner.Captured(CapturedValue.Of(scan.Source, "its source"), scan.Origin),
            owner.Captured(CapturedValue.Of(scan.RequestFor(demand), "its conditions"), scan.Origin)
        );

    /// <summary>The class that makes the user's elements from a result's rows.</summary>
    public static string WriteResultReader(AssemblyWriter assembly, ExchangeNode result, Demand demand)
    {
        var owner = new ClassWriter(assembly);
        RowLayout row = PipelineWriter.LayoutOf(result, demand, assembly);
        Expression element = ((ToClient)result.Destination).Element;
        CodeWriter code = owner.NewMember();
        using (code.Block($"protected override {owner.TypeOf(element.Type)} Make(in {row.Type} row)"))
        {
            var scope = new Scope(owner, code);
            scope.Load(row, "row", element.FreeColumns());
            code.Line($"return {scope.Write(element, null)};");
        }

        return assembly.Add(
            "Results",
            owner.Finish($"ResultReader<{row.Type}, {owner.TypeOf(element.Type)}>", "protected override void Start()")
        );
    }

    public string Write(int number)
    {
        switch (stage.Kind)
        {
            case StageKind.List:
                (string source, string request) = SourceArguments(_class, (ScanNode)stage.Node!, demand);
                _class.Start.Line($"return new SplitLister(this, {source}, {request});");
                break;
            case StageKind.Commit or StageKind.Cleanup:
                string sinks = string.Join(", ", stage.Sinks.Select(SinkOf));
                _run.Line($"OutputCommit.{stage.Kind}(this, {sinks});");
                _class.Start.Line("return Own(new PartitionWriter<Cell<byte>>(this));");
                break;
            case StageKind.Boundaries:
                string chosen = _class.Field(
                        "output",
                        $"PartitionWriter<Sample<{Row.Type}>>",
                        $"Own(new PartitionWriter<Sample<{Row.Type}>>(this))"
                    ),
                    ops = Ordering();
                _run.Line($"RangeBoundaries.Choose<{Row.Type}, {ops}>(this, new {ops}(this), {_class.Step(Exchange)}, {chosen});");
                _class.Start.Line($"return {chosen};");
                break;
            case StageKind.Sample:
                WriteSample();
                break;
            default:
                WriteExchange();
                break;
        }

        stage.Sites = _class.Sites;
        return Finish($"Stage{number}");
    }

    /// <summary>The class that merges this stage's partial aggregates on their way to the next, if they can be merged in any order.</summary>
    public string? WriteCombiner(int number)
    {
        if (
            stage
                is not
                {
                    Kind: StageKind.Exchange,
                    Node: ExchangeNode { Destination: HashShuffle, Input: PartitionAggregateNode { Phase: AggregatePhase.Partial } partial }
                }
            || partial.Aggregations.Any(aggregation => aggregation.Collects)
            || (partial.Positions.Count == 0 && partial.ObservesOrder(demand))
        )
        {
            return null;
        }

        RowLayout row = Row;
        PartitionAggregateNode merging = partial with { Phase = AggregatePhase.Final, Runs = null, IsInOrder = false };
        string ops = new OpsWriter(_class, partial).Aggregation(merging, row, row),
            type = $"HashAggregator<{row.Type}, {row.Type}, {ops}>";
        string output = _class.Field("output", $"PartitionWriter<{row.Type}>", $"Own(new PartitionWriter<{row.Type}>(this))");
        string table = _class.Field(
            "aggregate",
            type,
            $"Own(new {type}(this, new {ops}(this), isPartial: false, {_class.Step(partial)}, {output}.Append))"
        );
        _run.Line($"Drain(Open<{row.Type}>(0), reader => {table}.Append(reader.Batch));");
        _run.Line($"{table}.Finish();");
        _class.Start.Line($"return {output};");
        _class.NewMember().Line("protected override int MemoryShares => 2;");
        return Finish($"Combiner{number}");
    }

    private string Finish(string name)
    {
        Method("protected override void RunPartition()", _run);
        return assembly.Add(name, _class.Finish("StageProgram", "protected override IStageOutput Start()"));
    }

    private void Method(string header, CodeWriter body)
    {
        CodeWriter code = _class.NewMember();
        using (code.Block(header))
        {
            code.Lines(body);
        }
    }

    private string SinkOf(DataSink sink) => _class.Captured(CapturedValue.Of(sink, "its output"), sink.ToString());

    private string Ordering() => new OpsWriter(_class, Exchange).Ordering(((RangeShuffle)Exchange.Destination).Keys, Row, Exchange);

    private void WriteSample()
    {
        string sampler = _class.Field("sampler", $"Sampler<{Row.Type}>", $"Own(new Sampler<{Row.Type}>(this))");
        var pipelines = new PipelineWriter(_class, stage, demand) { SampleRows = $"{sampler}.Wanted" };
        pipelines.Produce(
            Exchange.Input,
            Terminal.Into(Exchange, sampler, Row, ((RangeShuffle)Exchange.Destination).Keys.Select(key => key.Column)),
            _run
        );
        _run.Line($"{sampler}.EndPartition({(pipelines.LastScan is { } scan ? $"{scan}.Scale" : "1")});");
        _class.Start.Line($"return {sampler};");
        _class.NewMember().Line("protected override bool HasNothingToDo => Buckets == 1;");
    }

    private void WriteExchange()
    {
        Terminal terminal;
        if (Exchange.Destination is ToSink file)
        {
            string type = $"SinkWriter<{_class.TypeOf(file.Element.Type)}>";
            terminal = new Terminal(
                Exchange,
                scope =>
                {
                    scope.Code.Line($"var element = {scope.Write(file.Element, null)};");
                    scope.Code.Line("sink.Append(this).Value = element;");
                },
                _class.Field(
                    "output",
                    type,
                    $"Own(new {type}(this, {SinkOf(file.Sink)}, knowsPlaces: {(stage.KnowsPlaces ? "true" : "false")}))"
                )
            );
        }
        else
        {
            (string type, string arguments) = Writer();
            terminal = Terminal.Into(Exchange, _class.Field("output", type, $"Own(new {type}(this{arguments}))"), Row);
            terminal =
                Exchange.Destination is ToClient
                    ? terminal with
                    {
                        Consume = terminal.Consume + (scope => scope.Code.Line("sink.Offer();")),
                    }
                    : terminal with
                    {
                        TakesBatchesOf = Row,
                    };
        }

        var pipelines = new PipelineWriter(_class, stage, demand);
        pipelines.Produce(Exchange.Input, terminal, _run);
        pipelines.WriteRowCounts();
        _class.Start.Line($"return {terminal.Sink};");
        if (!pipelines.Finish.IsEmpty)
        {
            Method("protected override void Finish()", pipelines.Finish);
        }

        if (Exchange.Destination is Pointwise { PrefixRows: not null })
        {
            _class.NewMember().Line($"protected override void Salvage() => {terminal.Sink}.Flush();");
        }

        _class
            .NewMember()
            .Line(
                $"protected override int MemoryShares => {Math.Max(1, pipelines.MemoryShares + (Exchange.Destination is ToSink ? 0 : 1))};"
            );
    }

    private (string Type, string Arguments) Writer()
    {
        string row = Row.Type;
        if (Exchange.Destination is not Shuffle)
        {
            return ($"PartitionWriter<{row}>", Exchange.Destination is ToTable ? ", isTable: true" : "");
        }

        string router,
            arguments;
        if (Exchange.Destination is RangeShuffle range)
        {
            string ops = Ordering();
            (router, arguments) = (
                $"RangeRouter<{row}, {ops}>",
                $"this, new {ops}(this), {stage.BoundaryInput}, splitsTies: {(range.SplitsTies is not null ? "true" : "false")}"
            );
        }
        else
        {
            (router, arguments) =
                Exchange.Destination is RoundRobinShuffle
                    ? ($"RoundRobinRouter<{row}>", "")
                    : (new OpsWriter(_class, Exchange).Router(Exchange, Row), "this");
        }

        return ($"ShuffleWriter<{row}, {router}>", $", new {router}({arguments}), {_class.Step(Exchange)}");
    }
}
