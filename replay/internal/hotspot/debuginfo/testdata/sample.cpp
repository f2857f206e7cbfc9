// Classes with the traits of HotSpot's. Each assertion is a fact that the test expects.
#define offsetof __builtin_offsetof

typedef unsigned char u1;

struct InvocationCounter { volatile unsigned _counter; };

struct Metadata {
  virtual int size() const;
};

struct MethodData : Metadata {
  struct CompilerCounters {
    unsigned _nof_decompiles;
    union { long _align; u1 _array[24]; } _trap_hist;
  };
  enum { no_parameters = -2 };
  enum class State : u1 { mature = 2 };
  static const int limit = 28;
  static int _total;

  const Metadata* _method;
  int _size;
  bool _stale;
  State _state;
  unsigned _bits : 3;
  CompilerCounters _compiler_counters;
  InvocationCounter _invocation_counter;
  long _data[1];
};

struct ciMethodData { MethodData::CompilerCounters _orig; };

enum BasicType : u1 { T_INT = 10 };

static_assert(offsetof(MethodData, _size) == 16);
static_assert(offsetof(MethodData, _compiler_counters._trap_hist._array) == 32);
static_assert(offsetof(MethodData, _invocation_counter) == 56);
static_assert(offsetof(MethodData, _data) == 64);
static_assert(sizeof(MethodData) == 72);

int Metadata::size() const { return 0; }
int MethodData::_total;
MethodData profile;
ciMethodData copy;
BasicType type;
