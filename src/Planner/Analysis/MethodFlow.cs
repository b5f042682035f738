using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace DryadNet.Planner.Analysis;

/// <summary>
/// Abstract interpretation of one method's IL, with a <see cref="Flow"/> for each value. It goes through the instructions in order, and
/// again if there is a loop. Where branches meet, the stack and the variables are merged; objects only ever gain contents.
/// </summary>
internal sealed class MethodFlow
{
    private const int MostNestedCalls = 40;

    private static readonly MemberCache<MethodBase, MethodSummary?> Summaries = new(Summarize);

    [ThreadStatic]
    private static List<MethodBase>? t_underway;

    private readonly MethodBase _method;
    private readonly Frame _frame;
    private readonly int _arguments;
    private readonly Type[] _types;
    private readonly Place[] _variables;
    private readonly Dictionary<int, Place> _made = [];
    private readonly Dictionary<int, Flow[]> _atTargets = [];
    private readonly List<Flow> _stack = [];
    private Flow _result = Flow.None;
    private Flow _tested = Flow.None;
    private Flow _testedForLog = Flow.None;
    private Type? _constrained;
    private MethodBase? _pointedTo;
    private (MethodBase Method, Flow Target)? _lastDelegate;
    private bool _hasLoop;

    private MethodFlow(MethodBase method)
    {
        (_method, _frame) = (method, new Frame(method));
        Type self = method.DeclaringType!;
        Type[] parameters =
        [
            .. method.IsStatic ? [] : (Type[])[self.IsValueType ? self.MakeByRefType() : self],
            .. method.GetParameters().Select(parameter => parameter.ParameterType),
        ];
        _arguments = parameters.Length;
        _types = [.. parameters, .. method.GetMethodBody()!.LocalVariables.Select(local => local.LocalType)];
        _variables = Array.ConvertAll(_types, _ => Place.NewLocal());
        for (int i = 0; i < _arguments; i++)
        {
            _frame.Assign(_variables[i], Flow.At(new Place(i)));
        }
    }

    /// <summary>Null for a method that is not the program's own, and for a recursive call.</summary>
    public static MethodSummary? Of(MethodBase method) =>
        method.IsOwn() && (t_underway ??= []).Count < MostNestedCalls && !t_underway.Contains(method) ? Summaries[method] : null;

    private static MethodSummary? Summarize(MethodBase method)
    {
        if (MethodUses.Of(method).Body is not { } body)
        {
            return null;
        }

        t_underway!.Add(method);
        try
        {
            return new MethodFlow(method).Run(body);
        }
        finally
        {
            t_underway.Remove(method);
        }
    }

    private static bool IsCompilersCache(FieldInfo field) => field.DeclaringType!.Name.StartsWith('<') || !field.IsOwn();

    /// <summary>Two hashes of one process are equal in every process or in none, but for collisions.</summary>
    public static Flow Compare(Flow left, Flow right) =>
        left.OfProcess is not null && right.OfProcess is not null
            ? left.With(right).WithoutProcessValues().Computed()
            : left.With(right).Computed();

    private MethodSummary Run(Step[] body)
    {
        Flow[] start = State();
        for (int pass = 0; pass < (_hasLoop ? 3 : 1); pass++)
        {
            Restore(start);
            bool fallsThrough = true;
            foreach (Step step in body)
            {
                if (_atTargets.TryGetValue(step.Instruction.Offset, out Flow[]? arriving))
                {
                    Restore(fallsThrough ? Merge(arriving, State()) : arriving);
                }

                Execute(step.Instruction, step.Member);
                fallsThrough = step.Instruction.Code.FlowControl is not (FlowControl.Branch or FlowControl.Return or FlowControl.Throw);
                if (!fallsThrough)
                {
                    _stack.Clear();
                }
            }
        }

        RunStateMachine();
        Flow result = _frame.Escaping(_result);
        return new MethodSummary(result.With(_tested), Change.Classify(_frame.Changes, _tested, _testedForLog, result, _frame.Locks));
    }

    /// <summary>An iterator or an async method only fills an object with its arguments. Its code is that object's MoveNext.</summary>
    private void RunStateMachine()
    {
        Step? first = MethodUses
            .Of(_method)
            .Body!.FirstOrDefault(step => step.Member?.DeclaringType is { } type && MethodUses.IsStateMachine(type));
        if (first?.Member!.DeclaringType is not { } machine || machine == _method.DeclaringType)
        {
            return;
        }

        int variable = Array.IndexOf(_types, machine);
        Flow state = variable >= 0 ? _frame.Load(_variables[variable], machine) : _result;
        foreach (FieldInfo kept in machine.InstanceFields().Where(field => field.Name.StartsWith("<>3__", StringComparison.Ordinal)))
        {
            // GetEnumerator copies each argument to the field that the code uses.
            _frame.Store(
                Frame.AddressOf(state, machine.GetField(kept.Name[5..], TypeFacts.DeclaredInstance)),
                _frame.LoadPart(state, kept, null)
            );
        }

        // Its variables are fields, so the second call sees what the first has put into them.
        MethodInfo next = machine.GetMethod(nameof(IAsyncStateMachine.MoveNext), TypeFacts.DeclaredInstance)!;
        _frame.Call(next, [state], isVirtual: false, Place.NewLocal());
        _frame.Call(next, [state], isVirtual: false, Place.NewLocal());
        _result = _result.With(_frame.Escaping(state).Computed());
    }

    private Flow[] State() => [.. _variables.Select(_frame.Content), .. _stack];

    private static Flow[] Merge(Flow[] left, Flow[] right) =>
        [.. left.Select((value, i) => i < right.Length ? value.With(right[i]) : value)];

    private void Restore(Flow[] state)
    {
        for (int i = 0; i < _variables.Length; i++)
        {
            _frame.Assign(_variables[i], state[i]);
        }

        _stack.Clear();
        _stack.AddRange(state.Skip(_variables.Length));
    }

    // A handler starts with an exception on the stack that nothing pushed.
    private Flow Pop()
    {
        Flow top = _stack.Count > 0 ? _stack[^1] : Flow.None;
        _stack.RemoveRange(Math.Max(_stack.Count - 1, 0), Math.Min(_stack.Count, 1));
        return top;
    }

    private Flow[] Pop(int count)
    {
        var values = new Flow[count];
        for (int i = count - 1; i >= 0; i--)
        {
            values[i] = Pop();
        }

        return values;
    }

    private Place Made(Instruction at) => _made.GetValueOrDefault(at.Offset) ?? (_made[at.Offset] = Place.NewLocal());

    private void Execute(Instruction at, MemberInfo? member)
    {
        string name = at.Code.Name!.Split('.')[0];
        if (name is "call" or "callvirt" or "newobj")
        {
            Call(at, (MethodBase)member!);
            return;
        }

        Flow[] given = Pop(name == "ret" ? _stack.Count : at.StackEffect(null).Pops);
        if (at.Code.FlowControl is FlowControl.Branch or FlowControl.Cond_Branch)
        {
            Branch(at, name is "beq" or "bne" ? Test(given[0], given[1]) : given.Aggregate(Flow.None, (all, one) => all.With(one)));
        }
        else if (name == "dup")
        {
            _stack.AddRange([given[0], given[0]]);
        }
        else if (Evaluate(name, at, member, given) is { } value && at.Code.StackBehaviourPush != StackBehaviour.Push0)
        {
            _stack.Add(value);
        }
    }

    private Flow? Evaluate(string name, Instruction at, MemberInfo? member, Flow[] given)
    {
        var field = member as FieldInfo;
        int variable = name.Contains("loc", StringComparison.Ordinal) ? _arguments + at.Operand : at.Operand;
        switch (name)
        {
            case "stloc" or "starg":
                _frame.Assign(_variables[variable], given[0]);
                return null;
            case "stfld":
                _frame.Store(
                    Frame.AddressOf(given[0], field),
                    MethodUses.KeepsHashCode(field!) ? given[1].WithoutProcessValues() : given[1]
                );
                return null;
            case "stsfld" when !IsCompilersCache(field!):
                _frame.Store(Flow.At(new Place(field!)), given[0]);
                return null;
            case "stelem":
                _frame.Store(Frame.AddressOf(given[0], null), given[2].With(given[1].Computed()));
                return null;
            case "stind" or "stobj" or "initobj":
                _frame.Store(given[0], given[^1] == given[0] ? Flow.None : given[1]);
                return null;
            case "ret":
                _result = given.Aggregate(_result, (all, one) => all.With(one));
                return null;
            case "constrained":
                _constrained = (Type)member!;
                return null;
            case "ldftn" or "ldvirtftn":
                _pointedTo = (MethodBase)member!;
                return Flow.None;
        }

        return name switch
        {
            "ldloc" or "ldarg" => _frame.Load(_variables[variable], _types[variable]),
            "ldloca" or "ldarga" => Flow.At(_variables[variable]),
            "ldfld" => _frame.LoadPart(given[0], field, field!.FieldType),
            "ldflda" => Frame.Addressed(Frame.AddressOf(given[0], field)),
            "ldsfld" or "ldsflda" when IsCompilersCache(field!) => Flow.None,
            "ldsfld" => _frame.Load(new Place(field!), field!.FieldType),
            "ldsflda" => Flow.At(new Place(field!)),
            "ldelem" => _frame
                .LoadPart(given[0], null, member as Type ?? (at.Code == OpCodes.Ldelem_Ref ? null : typeof(int)))
                .With(given[1].Computed()),
            "ldelema" => Frame.Addressed(Frame.AddressOf(given[0], null)).With(given[1].Computed()),
            "ldind" or "ldobj" => _frame.LoadAt(given[0], member as Type ?? (at.Code == OpCodes.Ldind_Ref ? null : typeof(int))),
            "newarr" or "localloc" => Flow.At(Made(at)),
            "castclass" or "isinst" or "unbox" or "box" => given[0] with { Type = (Type)member! },
            "ldc" or "ldstr" => Flow.Literal,
            "ceq" => Test(given[0], given[1]),
            _ => given.Aggregate(Flow.None, (all, one) => all.With(one.Computed())),
        };
    }

    private Flow Test(Flow left, Flow right)
    {
        _frame.CompareReferences(left, right, by: null);
        return Compare(left, right);
    }

    private void Branch(Instruction at, Flow condition)
    {
        if (condition.From.Length > 0 && _stack.Count == 0 && LogGuards.GuardsOnlyLogging(MethodUses.Of(_method).Body!, at))
        {
            _testedForLog = _testedForLog.With(condition.Computed());
        }
        else
        {
            _tested = _tested.With(condition.Computed());
        }

        foreach (int target in at.Code == OpCodes.Switch ? at.Cases(_method.GetMethodBody()!.GetILAsByteArray()!) : [at.Operand])
        {
            _hasLoop |= target <= at.Offset;
            _atTargets[target] = _atTargets.TryGetValue(target, out Flow[]? before) ? Merge(before, State()) : State();
        }
    }

    private void Call(Instruction at, MethodBase callee)
    {
        (int pops, int pushes) = at.StackEffect(callee);
        Flow[] arguments = Pop(pops);
        Flow result;
        if (at.Code != OpCodes.Newobj)
        {
            if (_constrained is not null && !callee.IsStatic)
            {
                arguments[0] = _constrained.IsValueType
                    ? arguments[0] with
                    {
                        Type = _constrained,
                    }
                    : _frame.LoadAt(arguments[0], _constrained);
            }

            callee = _constrained is not null && callee.IsStatic ? OwnCode.Implementation(_constrained, (MethodInfo)callee) : callee;
            result = _frame.Call(callee, arguments, at.Code == OpCodes.Callvirt, Made(at));
            result = result.With(CallForItems(callee, arguments, Made(at))) with { Type = result.Type };
        }
        else if (callee.DeclaringType!.IsSubclassOf(typeof(Delegate)) && _pointedTo is { } pointed)
        {
            // A delegate counts as called where it is made, and stands for what it returns.
            _lastDelegate = (pointed, arguments[0]);
            result = _frame.Escaping(CallDelegate(pointed, arguments[0], Flow.None, Made(at))).Computed();
        }
        else
        {
            result = Flow.At(Made(at)) with { Type = callee.DeclaringType };
            result = result.With(
                _frame.Call(callee, [result, .. arguments], isVirtual: false, Made(at)) is var made && callee.IsOwn() ? Flow.None : made
            );
        }

        _constrained = null;
        _stack.AddRange(pushes > 0 ? [result] : []);
    }

    /// <summary>In a call such as <c>rules.ForEach(rule => …)</c>, the delegate that was just made is given the collection's items.</summary>
    private Flow CallForItems(MethodBase callee, Flow[] arguments, Place made)
    {
        if (
            _lastDelegate is not var (method, target)
            || arguments is not [{ Is.Length: > 0 } collection, _]
            || !callee.GetParameters()[^1].ParameterType.IsSubclassOf(typeof(Delegate))
            || !(
                callee.DeclaringType == typeof(Enumerable)
                || callee.DeclaringType == typeof(Array)
                || callee.DeclaringType!.Name == "List`1"
            )
        )
        {
            return Flow.None;
        }

        _lastDelegate = null;
        Flow returned = CallDelegate(method, target, _frame.LoadPart(collection, null, null), made);
        return callee.Name == nameof(Enumerable.Select) ? _frame.NewSequence(returned) : Flow.None;
    }

    private Flow CallDelegate(MethodBase method, Flow target, Flow first, Place made)
    {
        Flow[] given = [.. method.GetParameters().Select(parameter => parameter.Position == 0 ? first : Flow.None)];
        return _frame.Call(method, method.IsStatic ? given : [target, .. given], method.IsAbstract, made);
    }
}
