using System.Buffers.Binary;
using System.Reflection;
using System.Reflection.Emit;

namespace DryadNet.Vertex;

/// <summary>One IL instruction. The operand is a token, the index of an argument or local, or the offset that a branch goes to.</summary>
internal readonly record struct Instruction(int Offset, OpCode Code, int Operand)
{
    private static readonly OpCode[] Codes = ListCodes();

    public bool IsCall => Code == OpCodes.Call || Code == OpCodes.Callvirt;

    public bool NamesMember =>
        Code.OperandType is OperandType.InlineField or OperandType.InlineMethod or OperandType.InlineType or OperandType.InlineTok;

    /// <summary>The body of a method, with the short forms of ldarg, ldloc, stloc and br spelled out; null if it has no IL.</summary>
    public static List<Instruction>? Decode(MethodBase method)
    {
        if (method is DynamicMethod || method.GetMethodBody()?.GetILAsByteArray() is not { } il)
        {
            return null;
        }

        List<Instruction> body = [];
        for (int at = 0; at < il.Length;)
        {
            int offset = at;
            OpCode code = Codes[il[at] == 0xFE ? 256 + il[at + 1] : il[at]];
            at += code.Size;
            ReadOnlySpan<byte> rest = il.AsSpan(at);
            (int size, int operand) = code.OperandType switch
            {
                OperandType.InlineNone => (0, 0),
                OperandType.ShortInlineBrTarget => (1, at + 1 + (sbyte)rest[0]),
                OperandType.ShortInlineI or OperandType.ShortInlineVar => (1, rest[0]),
                OperandType.InlineVar => (2, BinaryPrimitives.ReadUInt16LittleEndian(rest)),
                OperandType.InlineBrTarget => (4, at + 4 + BinaryPrimitives.ReadInt32LittleEndian(rest)),
                OperandType.InlineI8 or OperandType.InlineR => (8, 0),
                OperandType.InlineSwitch => (4 + (4 * BinaryPrimitives.ReadInt32LittleEndian(rest)), at),
                _ => (4, BinaryPrimitives.ReadInt32LittleEndian(rest)),
            };
            at += size;
            body.Add(SpellOut(new Instruction(offset, code, operand)));
        }

        return body;
    }

    /// <summary>The offsets that a switch goes to, given the method's IL.</summary>
    public int[] Cases(byte[] il)
    {
        int[] cases = new int[BinaryPrimitives.ReadInt32LittleEndian(il.AsSpan(Operand))];
        for (int i = 0; i < cases.Length; i++)
        {
            cases[i] = Operand + 4 + (4 * cases.Length) + BinaryPrimitives.ReadInt32LittleEndian(il.AsSpan(Operand + 4 + (4 * i)));
        }

        return cases;
    }

    public bool Is(OpCode code, int operand) => Code == code && Operand == operand;

    /// <summary>What the token refers to, in the method that the instruction is part of.</summary>
    public MemberInfo Member(MethodBase owner) =>
        owner.Module.ResolveMember(
            Operand,
            owner.DeclaringType?.GetGenericArguments(),
            owner.IsGenericMethod ? owner.GetGenericArguments() : null
        )!;

    public FieldInfo Field(MethodBase owner) => (FieldInfo)Member(owner);

    public MethodBase Method(MethodBase owner) => (MethodBase)Member(owner);

    /// <summary>How many values it takes from the stack and puts there, given the method that it calls. Not for ret or calli.</summary>
    public (int Pops, int Pushes) StackEffect(MethodBase? called)
    {
        if (called != null && Code.FlowControl == FlowControl.Call)
        {
            bool creates = Code == OpCodes.Newobj;
            return (
                called.GetParameters().Length + (called.IsStatic || creates ? 0 : 1),
                creates || (called is MethodInfo { ReturnType: var result } && result != typeof(void)) ? 1 : 0
            );
        }

        return (Count(Code.StackBehaviourPop), Count(Code.StackBehaviourPush));

        // The names list one value after another, as in Popref_popi_pop1.
        static int Count(StackBehaviour behaviour) =>
            behaviour is StackBehaviour.Pop0 or StackBehaviour.Push0 ? 0 : behaviour.ToString().AsSpan().Count('_') + 1;
    }

    // Two-byte codes come after the others. This uses no generics over structs, which a new process would have to compile.
    private static OpCode[] ListCodes()
    {
        var codes = new OpCode[512];
        foreach (FieldInfo field in typeof(OpCodes).GetFields(BindingFlags.Public | BindingFlags.Static))
        {
            var code = (OpCode)field.GetValue(null)!;
            codes[code.Value < 0 ? 256 + (code.Value & 0xFF) : code.Value] = code;
        }

        return codes;
    }

    private static Instruction SpellOut(Instruction given) =>
        given.Code.Value switch
        {
            >= 0x02 and <= 0x05 and var value => given with { Code = OpCodes.Ldarg, Operand = value - 0x02 },
            >= 0x06 and <= 0x09 and var value => given with { Code = OpCodes.Ldloc, Operand = value - 0x06 },
            >= 0x0A and <= 0x0D and var value => given with { Code = OpCodes.Stloc, Operand = value - 0x0A },
            0x0E => given with { Code = OpCodes.Ldarg },
            0x11 => given with { Code = OpCodes.Ldloc },
            0x13 => given with { Code = OpCodes.Stloc },
            0x2B => given with { Code = OpCodes.Br },
            _ => given,
        };
}
